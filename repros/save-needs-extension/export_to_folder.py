"""`model.export` writes a SavedModel to a path with no extension."""

import tempfile

import numpy as np
import tensorflow as tf


def write_saved_model(model, path):
    model.export(path)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    write_saved_model(model, f"{folder}/model")
    loaded = tf.saved_model.load(f"{folder}/model")

(result,) = loaded.signatures["serving_default"](tf.constant(x)).values()
assert np.allclose(result, model(x)), "the SavedModel predicts something else"
