"""`model.save_weights` should write to a path such as `model.ckpt`."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
restored = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    model.save_weights(f"{folder}/model.ckpt")
    restored.load_weights(f"{folder}/model.ckpt")

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
