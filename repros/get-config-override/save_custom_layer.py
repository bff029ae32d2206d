"""A model should save and load with a custom layer that takes an argument."""

import tempfile

import numpy as np
import tensorflow as tf


class Scale(tf.keras.layers.Layer):
    def __init__(self, factor, **kwargs):
        super().__init__(**kwargs)
        self.factor = factor

    def call(self, inputs):
        return inputs * self.factor


model = tf.keras.Sequential([Scale(3.0, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.h5")
    with tf.keras.utils.custom_object_scope({"Scale": Scale}):
        restored = tf.keras.models.load_model(f"{folder}/model.h5")

assert np.allclose(restored(x), [[3, 6]]), "the restored layer lost its argument"
