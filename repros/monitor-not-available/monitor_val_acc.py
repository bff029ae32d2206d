"""`ModelCheckpoint` should save the epoch with the best accuracy, with no warning."""

import io
import logging
import os
import tempfile

import numpy as np
import tensorflow as tf

log = io.StringIO()
logging.captureWarnings(True)
for logger in tf.get_logger(), logging.getLogger("py.warnings"):
    logger.addHandler(logging.StreamHandler(log))

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(1,))])
model.compile("sgd", "mse", metrics=["accuracy"])
x = np.ones((1, 1), "float32")

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/best.weights.h5"
    checkpoint = tf.keras.callbacks.ModelCheckpoint(
        path, monitor="val_acc", mode="max", save_best_only=True, save_weights_only=True
    )
    model.fit(x, x, validation_data=(x, x), callbacks=[checkpoint], verbose=0)
    outcome = "saved regardless" if os.path.exists(path) else "saved nothing"
    assert "Can save best model only" not in log.getvalue(), f"the checkpoint warned and {outcome}"
    assert os.path.exists(path), "no checkpoint was written"
