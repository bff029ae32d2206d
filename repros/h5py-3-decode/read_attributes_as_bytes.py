"""The model loads with h5py 3 while its string attributes are read as bytes."""

import tempfile
from unittest import mock

import h5py
import numpy as np
import tensorflow as tf


def load_with_h5py_3(path):
    read = h5py.AttributeManager.__getitem__

    def as_bytes(value):
        if isinstance(value, np.ndarray) and value.dtype == object:
            return [as_bytes(item) for item in value]
        return value.encode() if isinstance(value, str) else value

    with mock.patch("h5py.AttributeManager.__getitem__", lambda *args: as_bytes(read(*args))):
        return tf.keras.models.load_model(path)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.h5")
    loaded = load_with_h5py_3(f"{folder}/model.h5")

assert np.allclose(loaded(x), model(x)), "the loaded model predicts something else"
