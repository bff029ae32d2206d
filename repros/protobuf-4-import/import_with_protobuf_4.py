"""TensorFlow should import with protobuf 4 installed."""

import tensorflow as tf

assert tf.add(1, 2).numpy() == 3, "TensorFlow imported but cannot add"
