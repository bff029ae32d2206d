"""A model whose input shape is taken from the data predicts for that data."""

import numpy as np
import tensorflow as tf

x = np.array([[1, 2, 3], [4, 5, 6]], "float32")
layer = tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=x.shape[1:])
model = tf.keras.Sequential([layer])

prediction = model.predict_on_batch(x)

assert np.array_equal(prediction, [[6], [15]]), "the predictions are not the sums of the rows"
