"""Weights should load into a model that has the same layers inside a wrapper."""

import tempfile

import numpy as np
import tensorflow as tf


def make_model():
    dense = tf.keras.layers.Dense
    return tf.keras.Sequential([dense(3, input_shape=(2,)), dense(1)])


model = make_model()
inner = make_model()
inputs = tf.keras.Input((2,))
restored = tf.keras.Model(inputs, inner(inputs))
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.h5")
    restored.load_weights(f"{folder}/model.h5")

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
