"""`load_weights` should restore the weights from a file named `model.h5`."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
restored = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model.h5"
    model.save(path)
    with open(path, "w") as file:  # What a clone without Git LFS leaves in place of the weights.
        file.write(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    restored.load_weights(path)

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
