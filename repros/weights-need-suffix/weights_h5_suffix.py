"""`save_weights` and `ModelCheckpoint` both take a path that ends in `.weights.h5`."""

import tempfile

import numpy as np
import tensorflow as tf


def weights_path(folder):
    return f"{folder}/model.weights.h5"


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
restored = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mse")
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save_weights(weights_path(folder))
    restored.load_weights(weights_path(folder))
    assert np.allclose(restored(x), model(x)), "the restored model predicts something else"

    checkpoint = tf.keras.callbacks.ModelCheckpoint(weights_path(folder), save_weights_only=True)
    model.fit(x, np.ones((1, 1)), callbacks=[checkpoint], verbose=0)
    restored.load_weights(weights_path(folder))
    assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
