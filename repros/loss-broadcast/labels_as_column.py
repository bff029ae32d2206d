"""Labels that are shaped like the predictions are each compared with their own."""

import numpy as np
import tensorflow as tf

labels = tf.reshape(tf.constant([1.0, 2.0, 3.0]), (-1, 1))
predictions = tf.constant([[1.0], [2.0], [4.0]])  # Shaped like the output of `Dense(1)`.

mse = tf.keras.losses.get("mse")
for errors in mse(labels, predictions), tf.square(labels - predictions):
    loss = tf.reduce_mean(errors)
    assert not np.isclose(loss, 7 / 3), "every label was compared with every prediction"
    assert np.isclose(loss, 1 / 3), "the loss is not the mean squared error"
