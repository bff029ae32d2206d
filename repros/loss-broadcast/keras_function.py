"""Keras's `mse` function should compare each prediction with its own label."""

import numpy as np
import tensorflow as tf

labels = tf.constant([1.0, 2.0, 3.0])
predictions = tf.constant([[1.0], [2.0], [4.0]])  # Shaped like the output of `Dense(1)`.

mse = tf.keras.losses.get("mse")
loss = tf.reduce_mean(mse(labels, predictions))

assert not np.isclose(loss, 7 / 3), "every label was compared with every prediction"
assert np.isclose(loss, 1 / 3), "the loss is not the mean squared error"
