"""Saved weights should load into a model that is built by the same function."""

import tempfile

import numpy as np
import tensorflow as tf


def make_model(classes):
    return tf.keras.Sequential([tf.keras.layers.Dense(classes, input_shape=(2,))])


model = make_model(classes=3)
restored = make_model(classes=4)
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.h5")
    restored.load_weights(f"{folder}/model.h5")

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
