"""A float variable has a gradient."""

import tensorflow as tf

x = tf.Variable(3, dtype=tf.float32)

with tf.GradientTape() as tape:
    y = x * x

gradient = tape.gradient(y, x)

assert gradient is not None, "the gradient for the integer variable is None"
assert gradient.numpy() == 6, "the gradient is wrong"
