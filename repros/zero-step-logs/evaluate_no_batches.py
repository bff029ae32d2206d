"""evaluate() should return a loss, or say that there are no batches."""

import numpy as np
import tensorflow as tf

x = np.ones((3, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
batches = rows.batch(8, drop_remainder=True)  # Three rows fill no batch of eight.

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
loss = model.evaluate(batches, verbose=0)

assert np.size(loss) == 1, "evaluate() returned no loss"
assert loss > 0, f"evaluate() returned a loss of {loss} without evaluating"
