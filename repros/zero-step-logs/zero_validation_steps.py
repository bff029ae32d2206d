"""fit() should validate, or say that validation_steps is zero."""

import numpy as np
import tensorflow as tf

x = np.ones((3, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
batches = rows.batch(8)
steps = len(x) // 8  # Rounds down to zero.

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
history = model.fit(batches, validation_data=batches, validation_steps=steps, verbose=0).history

assert "val_loss" in history, "fit() returned without validating"
val_loss = history["val_loss"][0]
assert 0 < val_loss < np.inf, f"fit() reported a val_loss of {val_loss} without validating"
