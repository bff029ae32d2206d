"""A loaded SavedModel predicts through its serving signature."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")
expected = model(x)

with tempfile.TemporaryDirectory() as folder:
    tf.saved_model.save(model, folder)
    loaded = tf.saved_model.load(folder)
    (result,) = loaded.signatures["serving_default"](tf.constant(x)).values()

assert np.allclose(result, expected), "the loaded model predicts something else"
