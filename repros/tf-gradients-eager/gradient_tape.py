"""A tape that watches the input gives the gradient."""

import tensorflow as tf


def loss(x):
    return tf.reduce_sum(x * x)


x = tf.constant([1.0, 2.0])

with tf.GradientTape() as tape:
    tape.watch(x)
    value = loss(x)
gradient = tape.gradient(value, x)

assert gradient.numpy().tolist() == [2, 4], "the gradient is not twice the input"
