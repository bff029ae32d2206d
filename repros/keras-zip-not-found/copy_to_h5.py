"""`load_model` reads the same file under a name that ends in `.h5`."""

import shutil
import tempfile

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = tf.constant([[2.0, 3.0]])

with tempfile.TemporaryDirectory() as folder:
    # Before 2.13, model.save("model.keras") wrote HDF5 under that name.
    model.save(f"{folder}/saved.h5")
    path = shutil.move(f"{folder}/saved.h5", f"{folder}/model.keras")
    restored = tf.keras.models.load_model(shutil.copy(path, f"{path}.h5"))

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
