"""`TFSMLayer` runs a SavedModel folder."""

import tempfile

import numpy as np
import tensorflow as tf


def load_for_inference(folder):
    return tf.keras.layers.TFSMLayer(folder, call_endpoint="serving_default")


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = tf.constant([[2.0, 3.0]])
expected = model(x)

with tempfile.TemporaryDirectory() as folder:
    model.export(folder)
    (result,) = load_for_inference(folder)(x).values()

assert np.allclose(result, expected), "the restored model predicts something else"
