"""A new instance of a subclassed model should load its weights from HDF5."""

import tempfile

import numpy as np
import tensorflow as tf


class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.dense = tf.keras.layers.Dense(1)

    def call(self, inputs):
        return self.dense(inputs)


x = np.array([[1, 2]], "float32")
model = Net()
model(x)
restored = Net()
name = "model.weights.h5" if hasattr(tf.keras, "ops") else "model.h5"  # Keras 3 needs the first.

with tempfile.TemporaryDirectory() as folder:
    model.save_weights(f"{folder}/{name}")
    restored.load_weights(f"{folder}/{name}")

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
