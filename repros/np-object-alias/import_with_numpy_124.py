"""TensorFlow should import with NumPy 1.24 installed."""

import tensorflow as tf

assert tf.add(1, 2).numpy() == 3, "TensorFlow imported but cannot add"
