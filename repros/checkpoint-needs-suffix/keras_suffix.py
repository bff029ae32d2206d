"""`ModelCheckpoint` writes the whole model to a path that ends in `.keras`."""

import tempfile

import numpy as np
import tensorflow as tf


def model_path(folder):
    return f"{folder}/best.keras"


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mse")
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    checkpoint = tf.keras.callbacks.ModelCheckpoint(model_path(folder))
    model.fit(x, np.ones((1, 1)), callbacks=[checkpoint], verbose=0)
    restored = tf.keras.models.load_model(model_path(folder), compile=False)

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
