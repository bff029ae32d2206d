"""Round step counts up, so that a small dataset still gives one step."""

import numpy as np
import tensorflow as tf


def count_steps(row_count, batch_size):
    """Return the number of batches in one pass, counting the last, short one."""
    return (row_count + batch_size - 1) // batch_size


x = np.ones((3, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
batches = rows.batch(8)
steps = count_steps(len(x), 8)

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
history = model.fit(
    batches, steps_per_epoch=steps, validation_data=batches, validation_steps=steps, verbose=0
).history

bias = model.get_weights()[1]  # Zero until a step is taken.
assert bias.any(), "fit() returned without training"
assert "val_loss" in history, "fit() returned without validating"
val_loss = history["val_loss"][0]
assert 0 < val_loss < np.inf, f"fit() reported a val_loss of {val_loss} without validating"
