"""A model with a custom loss loads inside a scope that names the function."""

import tempfile

import numpy as np
import tensorflow as tf


def cubed_error(y_true, y_pred):
    return tf.reduce_mean(tf.abs(y_true - y_pred) ** 3, axis=-1)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", cubed_error)
x = np.array([[1, 2]], "float32")

for name in ["model.h5", "model.keras"]:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/{name}"
        model.save(path)
        with tf.keras.utils.custom_object_scope({"cubed_error": cubed_error}):
            restored = tf.keras.models.load_model(path)
    assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
