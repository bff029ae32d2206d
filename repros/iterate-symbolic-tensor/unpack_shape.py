"""A `tf.function` should be able to unpack the result of `tf.shape`."""

import tensorflow as tf


@tf.function
def flatten(x):
    rows, columns = tf.shape(x)
    return tf.reshape(x, [rows * columns])


result = flatten(tf.constant([[1, 2, 3], [4, 5, 6]]))

assert result.numpy().tolist() == [1, 2, 3, 4, 5, 6], "the matrix was not flattened"
