"""A model should be restored from the file that `save_weights` wrote."""

import tempfile

import numpy as np
import tensorflow as tf


def make_model():
    return tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,), name="out")])


model = make_model()
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model.weights.h5"
    model.save_weights(path)
    restored = tf.keras.models.load_model(path)

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
