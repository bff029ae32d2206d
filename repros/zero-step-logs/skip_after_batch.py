"""fit() should validate, or say that take() and skip() left no validation batches."""

import numpy as np
import tensorflow as tf

x = np.ones((16, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
batches = rows.batch(8)
# Meant as 12 rows and 4 rows, but after batch() these count batches, and there are only two.
training, validation = batches.take(12), batches.skip(12)

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
history = model.fit(training, validation_data=validation, verbose=0).history

assert "val_loss" in history, "fit() returned without validating"
val_loss = history["val_loss"][0]
assert 0 < val_loss < np.inf, f"fit() reported a val_loss of {val_loss} without validating"
