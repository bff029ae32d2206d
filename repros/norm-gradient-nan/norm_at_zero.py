"""The gradient of `tf.norm` should be zero for a vector of zeros."""

import numpy as np
import tensorflow as tf

x = tf.Variable([[0.0, 0.0], [3.0, 4.0]])

with tf.GradientTape() as tape:
    norms = tf.norm(x, axis=1)
gradient = tape.gradient(norms, x).numpy()

assert not np.isnan(gradient).any(), "the gradient of the norm is NaN"
assert np.allclose(gradient, [[0.0, 0.0], [0.6, 0.8]]), f"wrong gradient: {gradient}"
