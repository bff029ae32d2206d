"""A model should predict for a table that has a number column and a boolean column."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(2,))])
x = np.array([[1.5, True], [2.5, False]], object)  # What pandas gives for such columns.

prediction = model.predict(x, verbose=0)

assert np.array_equal(prediction, [[2.5], [2.5]]), "the predictions are not the sums of the rows"
