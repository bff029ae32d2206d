"""fit() should train and validate, or say that one row is too few for validation_split."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")

x = np.ones((1, 1), "float32")  # Half of one row rounds down to no training rows.
# On 2.0 fit() never returns. This callback tells that hang from a slow start.
announce = tf.keras.callbacks.LambdaCallback(
    on_epoch_begin=lambda *_: print("fit() began its epoch", flush=True)
)
history = model.fit(x, x, validation_split=0.5, callbacks=[announce]).history

bias = model.get_weights()[1]  # Zero until a step is taken.
assert bias.any(), "fit() returned without training"
assert "val_loss" in history, "fit() returned without validating"
val_loss = history["val_loss"][0]
assert 0 < val_loss < np.inf, f"fit() reported a val_loss of {val_loss} without validating"
