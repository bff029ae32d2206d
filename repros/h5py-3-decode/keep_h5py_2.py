"""The model loads with h5py 2 installed."""

import tempfile

import h5py
import numpy as np
import tensorflow as tf


def load_with_h5py_2(path):
    if not h5py.__version__.startswith("2."):
        raise RuntimeError(f"found h5py {h5py.__version__}: install h5py==2.10.0")
    return tf.keras.models.load_model(path)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.h5")
    loaded = load_with_h5py_2(f"{folder}/model.h5")

assert np.allclose(loaded(x), model(x)), "the loaded model predicts something else"
