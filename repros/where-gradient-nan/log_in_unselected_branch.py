"""A branch that `tf.where` does not select should not affect the gradient."""

import numpy as np
import tensorflow as tf

x = tf.Variable([0.0, 4.0])

with tf.GradientTape() as tape:
    y = tf.where(x > 0, tf.math.log(x), x)

gradient = tape.gradient(y, x).numpy()

assert np.allclose(y.numpy(), [0.0, np.log(4.0)]), "the values are wrong"
assert not np.isnan(gradient).any(), "the gradient through tf.where is NaN"
assert np.allclose(gradient, [1.0, 0.25]), "the gradient is wrong"
