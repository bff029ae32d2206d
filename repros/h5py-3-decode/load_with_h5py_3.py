"""A model should load from its `.h5` file with h5py 3 installed."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.h5")
    loaded = tf.keras.models.load_model(f"{folder}/model.h5")

assert np.allclose(loaded(x), model(x)), "the loaded model predicts something else"
