"""A small constant under the square root makes the gradient zero for a vector of zeros."""

import numpy as np
import tensorflow as tf


def safe_norm(x, axis=None, epsilon=1e-12):
    return tf.sqrt(tf.reduce_sum(tf.square(x), axis=axis) + epsilon)


x = tf.Variable([[0.0, 0.0], [3.0, 4.0]])

with tf.GradientTape() as tape:
    norms = safe_norm(x, axis=1)
gradient = tape.gradient(norms, x).numpy()

assert not np.isnan(gradient).any(), "the gradient of the norm is NaN"
assert np.allclose(gradient, [[0.0, 0.0], [0.6, 0.8]]), f"wrong gradient: {gradient}"
