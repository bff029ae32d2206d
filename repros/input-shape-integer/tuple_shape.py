"""`Input(shape=(10,))` describes rows of ten values."""

import tensorflow as tf

inputs = tf.keras.Input(shape=(10,))

assert list(inputs.shape) == [None, 10], f"the shape is {inputs.shape}"
