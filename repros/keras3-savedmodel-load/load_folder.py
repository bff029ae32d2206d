"""`load_model` should read a SavedModel folder."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = tf.constant([[2.0, 3.0]])
expected = model(x)

with tempfile.TemporaryDirectory() as folder:
    # Keras 2 writes a SavedModel with save, and Keras 3 only with export.
    is_keras_3 = hasattr(tf.keras.layers, "TFSMLayer")
    (model.export if is_keras_3 else model.save)(folder)
    result = tf.keras.models.load_model(folder)(x)

assert np.allclose(result, expected), "the restored model predicts something else"
