"""Keep the last, short batch, so that a small dataset still gives one step."""

import numpy as np
import tensorflow as tf


def keep_remainder(rows, batch_size):
    """Batch a dataset without dropping any row."""
    return rows.batch(batch_size, drop_remainder=False)


x = np.ones((3, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
batches = keep_remainder(rows, 8)

for verbose in (0, 1):
    model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
    model.compile(loss="mse", optimizer="sgd")
    model.fit(batches, verbose=verbose)
    bias = model.get_weights()[1]  # Zero until a step is taken.
    assert bias.any(), "fit() returned without training"

training = keep_remainder(rows.repeat(8), 8)
history = model.fit(training, validation_data=batches, verbose=0).history
assert "val_loss" in history, "fit() returned without validating"
val_loss = history["val_loss"][0]
assert 0 < val_loss < np.inf, f"fit() reported a val_loss of {val_loss} without validating"

loss = model.evaluate(batches, verbose=0)
assert np.size(loss) == 1, "evaluate() returned no loss"
assert loss > 0, f"evaluate() returned a loss of {loss} without evaluating"

predictions = model.predict(batches, verbose=0)
assert len(predictions) == 3, "predict() did not return one prediction per row"
