"""A regression model with one output unit for each target computes its loss."""

import numpy as np
import tensorflow as tf

x, y = np.ones((4, 1), "float32"), np.full((4, 2), 3, "float32")
layer = tf.keras.layers.Dense(units=y.shape[-1], kernel_initializer="ones", input_shape=(1,))
model = tf.keras.Sequential([layer])
model.compile("sgd", "mse")

loss = model.test_on_batch(x, y)

assert np.isclose(loss, 4), "the loss is not the mean squared error"
