"""`predict` should take a Python list of numbers."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(1,))])
values = [1.0, 3.0]

result = model.predict(values, verbose=0)
assert np.allclose(result, [[1], [3]]), f"the model predicted {result}"
