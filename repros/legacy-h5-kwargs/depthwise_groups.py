"""`load_model` should read a `DepthwiseConv2D` that Keras 2 saved."""

import json
import tempfile

import numpy as np
import tensorflow as tf
from h5py import File

# What Keras 2.15.0 writes to an .h5 file, trimmed.
layers = [
    {"class_name": "InputLayer", "config": {"batch_input_shape": [None, 1, 1, 1]}},
    {"class_name": "DepthwiseConv2D", "config": {"kernel_size": [1, 1], "groups": 1}},
]
config = {"class_name": "Sequential", "config": {"name": "sequential", "layers": layers}}
model = tf.keras.Sequential([tf.keras.Input((1, 1, 1)), tf.keras.layers.DepthwiseConv2D(1)])
x = tf.ones((1, 1, 1, 1))

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model.h5"
    model.save(path)
    with File(path, "r+") as file:
        file.attrs["model_config"] = json.dumps(config)
    restored = tf.keras.models.load_model(path)

assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
