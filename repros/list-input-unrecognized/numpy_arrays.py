"""`predict` and `evaluate` take the same numbers as a NumPy array."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(1,))])
values = np.array([1.0, 3.0])

result = model.predict(values, verbose=0)
assert np.allclose(result, [[1], [3]]), f"the model predicted {result}"

model.compile("sgd", "mse")
loss = model.evaluate(np.zeros((2, 1)), values, verbose=0)
assert np.isclose(loss, 5), f"the loss is {loss}"
