"""Keras 3.15 saves a model with NumPy 1."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(1)])
model.save("model.keras")

loaded = tf.keras.models.load_model("model.keras")
x = np.array([[1, 2]], "float32")
assert np.allclose(loaded(x), model(x)), "the loaded model predicts something else"
