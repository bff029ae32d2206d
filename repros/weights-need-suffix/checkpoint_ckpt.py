"""`ModelCheckpoint` should write weights to a path such as `model.ckpt`."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
restored = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mse")
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model.ckpt"
    checkpoint = tf.keras.callbacks.ModelCheckpoint(path, save_weights_only=True)
    model.fit(x, np.ones((1, 1)), callbacks=[checkpoint], verbose=0)
    restored.load_weights(path)

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
