"""`tf.unstack` turns a tensor into a list, which Python can unpack."""

import tensorflow as tf


@tf.function
def flatten(x):
    rows, columns = tf.unstack(tf.shape(x))
    return tf.reshape(x, [rows * columns])


result = flatten(tf.constant([[1, 2, 3], [4, 5, 6]]))

assert result.numpy().tolist() == [1, 2, 3, 4, 5, 6], "the matrix was not flattened"
