"""A `tf.TensorArray` collects one value on each iteration of a graph loop."""

import tensorflow as tf


@tf.function
def squares(count):
    values = tf.TensorArray(tf.int32, size=count)
    for i in tf.range(count):
        values = values.write(i, i * i)
    return values.stack()


result = squares(tf.constant(4))

assert result.numpy().tolist() == [0, 1, 4, 9], "the squares are wrong"
