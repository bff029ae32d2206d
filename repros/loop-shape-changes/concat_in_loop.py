"""A loop in a `tf.function` should be able to collect one value on each iteration."""

import tensorflow as tf


@tf.function
def squares(count):
    def step(i, values):
        return i + 1, tf.concat([values, [i * i]], axis=0)

    start = (0, tf.zeros([0], tf.int32))
    _, values = tf.while_loop(lambda i, _: i < count, step, start)
    return values


result = squares(tf.constant(4))

assert result.numpy().tolist() == [0, 1, 4, 9], "the squares are wrong"
