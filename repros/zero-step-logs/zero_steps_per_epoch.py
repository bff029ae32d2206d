"""fit() should train, or say that steps_per_epoch is zero."""

import numpy as np
import tensorflow as tf

x = np.ones((3, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
steps = len(x) // 8  # Rounds down to zero.

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
model.fit(rows.batch(8), steps_per_epoch=steps, verbose=0)

bias = model.get_weights()[1]  # Zero until a step is taken.
assert bias.any(), "fit() returned without training"
