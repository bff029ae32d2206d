"""`ModelCheckpoint` should write the whole model to a path such as `best.h5`."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mse")
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/best.h5"
    checkpoint = tf.keras.callbacks.ModelCheckpoint(path)
    model.fit(x, np.ones((1, 1)), callbacks=[checkpoint], verbose=0)
    restored = tf.keras.models.load_model(path, compile=False)

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
