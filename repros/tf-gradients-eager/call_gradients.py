"""The gradient of a sum of squares should be twice the input."""

import tensorflow as tf


def loss(x):
    return tf.reduce_sum(x * x)


x = tf.constant([1.0, 2.0])

gradient = tf.gradients(loss(x), x)[0]

assert gradient.numpy().tolist() == [2, 4], "the gradient is not twice the input"
