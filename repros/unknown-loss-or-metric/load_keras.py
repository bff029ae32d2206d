"""A model that was compiled with a custom loss should load from a `.keras` file."""

import tempfile

import numpy as np
import tensorflow as tf


def cubed_error(y_true, y_pred):
    return tf.reduce_mean(tf.abs(y_true - y_pred) ** 3, axis=-1)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", cubed_error)
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model.keras"
    model.save(path)
    restored = tf.keras.models.load_model(path)

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
