"""A binary classifier should give different inputs different probabilities."""

import numpy as np
import tensorflow as tf

output = tf.keras.layers.Dense(1, activation="softmax", kernel_initializer="ones")

probabilities = output(tf.constant([[-2.0], [0.0], [2.0]])).numpy().ravel()

assert not np.allclose(probabilities, 1), "every prediction is 1"
assert np.allclose(probabilities, [0.119, 0.5, 0.881], atol=1e-3), "the probabilities are wrong"
