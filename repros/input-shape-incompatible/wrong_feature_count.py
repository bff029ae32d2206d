"""A model should predict for rows of three features."""

import numpy as np
import tensorflow as tf

x = np.array([[1, 2, 3], [4, 5, 6]], "float32")
layer = tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(2,))
model = tf.keras.Sequential([layer])

prediction = model.predict_on_batch(x)

assert np.array_equal(prediction, [[6], [15]]), "the predictions are not the sums of the rows"
