"""Call take() and skip() before batch(), so that they count rows."""

import numpy as np
import tensorflow as tf


def split_before_batch(rows, training_rows, batch_size):
    """Return the training batches and the validation batches of an unbatched dataset."""
    return rows.take(training_rows).batch(batch_size), rows.skip(training_rows).batch(batch_size)


x = np.ones((16, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
training, validation = split_before_batch(rows, 12, 8)

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
history = model.fit(training, validation_data=validation, verbose=0).history

assert "val_loss" in history, "fit() returned without validating"
val_loss = history["val_loss"][0]
assert 0 < val_loss < np.inf, f"fit() reported a val_loss of {val_loss} without validating"
