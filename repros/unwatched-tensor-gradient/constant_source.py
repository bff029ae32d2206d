"""The gradient of `x * x` should be 6 for a constant tensor of 3."""

import tensorflow as tf

x = tf.constant(3.0)

with tf.GradientTape() as tape:
    y = x * x

gradient = tape.gradient(y, x)

assert gradient is not None, "the gradient for the constant tensor is None"
assert gradient.numpy() == 6, "the gradient is wrong"
