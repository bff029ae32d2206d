"""A custom training loop should compute its loss against two targets for each sample."""

import numpy as np
import tensorflow as tf

x, y = np.ones((4, 1), "float32"), np.full((4, 2), 3, "float32")
layer = tf.keras.layers.Dense(units=3, kernel_initializer="ones", input_shape=(1,))
model = tf.keras.Sequential([layer])

loss = tf.keras.losses.MeanSquaredError()(y, model(x))

assert np.isclose(loss, 4), "the loss is not the mean squared error"
