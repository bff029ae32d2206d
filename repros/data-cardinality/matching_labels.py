"""A model is evaluated on inputs and labels that have the same number of rows."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(1,))])
model.compile("sgd", "mse")
x = np.arange(5, dtype="float32").reshape(5, 1)
x_train, x_test = x[:3], x[3:]
y_train, y_test = x_train + 2, x_test + 2

loss = model.evaluate(x_test, y_test, verbose=0)

assert np.isclose(loss, 4), "the loss is not the squared error on the test part"
