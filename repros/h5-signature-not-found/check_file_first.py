"""A look at the first bytes says what a bad file holds, and lets a real one load."""

import tempfile

import numpy as np
import tensorflow as tf


def checked_hdf5(path):
    with open(path, "rb") as file:
        start = file.read(60)
    if not start.startswith(b"\x89HDF"):
        raise ValueError(f"{path} does not start as HDF5 does, but with {start!r}")
    return path


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
restored = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")
message = ""

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model.h5"
    model.save(path)
    restored.load_weights(checked_hdf5(path))
    with open(path, "w") as file:  # What a clone without Git LFS leaves in place of the weights.
        file.write(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    try:
        restored.load_weights(checked_hdf5(path))
    except ValueError as error:
        message = str(error)

assert "git-lfs" in message, "the error does not show what the file holds"
assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
