"""One element of a tensor should be replaced."""

import tensorflow as tf

values = tf.constant([1.0, 2.0, 3.0])

values[1] = 9.0

assert values.numpy().tolist() == [1, 9, 3], "the element was not replaced"
