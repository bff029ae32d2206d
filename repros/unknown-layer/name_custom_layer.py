"""A model with a custom layer loads inside a scope that names the class."""

import tempfile

import numpy as np
import tensorflow as tf


def main():
    class Double(tf.keras.layers.Layer):  # Local, so Keras cannot import it by its name.
        def call(self, inputs):
            return inputs * 2

    model = tf.keras.Sequential([Double(input_shape=(2,))])
    x = np.array([[1, 2]], "float32")
    for name in ["model.h5", "model.keras"]:
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/{name}"
            model.save(path)
            with tf.keras.utils.custom_object_scope({"Double": Double}):
                restored = tf.keras.models.load_model(path)
        assert np.allclose(restored(x), [[2, 4]]), "the restored model predicts something else"


main()
