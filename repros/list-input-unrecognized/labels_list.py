"""`evaluate`, like `fit`, should take an array of inputs with a list of labels."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(1,))])
values = [1.0, 3.0]

model.compile("sgd", "mse")
loss = model.evaluate(np.zeros((2, 1)), values, verbose=0)
assert np.isclose(loss, 5), f"the loss is {loss}"
