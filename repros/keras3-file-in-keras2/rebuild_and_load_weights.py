"""A model that is built again in code takes its weights from the same file."""

import json
import tempfile

import numpy as np
import tensorflow as tf
from h5py import File


def rebuild(path):
    # The same layers as in the code that saved the model.
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, use_bias=False, input_shape=(2,))])
    model.load_weights(path)
    return model


# What Keras 3.0.5 (TensorFlow 2.16.1) writes to an .h5 file, trimmed.
layers = [
    {"class_name": "InputLayer", "config": {"batch_shape": [None, 2], "name": "input_layer"}},
    {"class_name": "Dense", "config": {"name": "dense", "units": 1, "use_bias": False}},
]
config = {"class_name": "Sequential", "config": {"name": "sequential", "layers": layers}}

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model.h5"
    with File(path, "w") as file:
        file.attrs["model_config"] = np.bytes_(json.dumps(config))
        file["model_weights/dense/kernel"] = np.array([[2], [3]], "float32")
        file["model_weights"].attrs["keras_version"] = np.bytes_("3.0.5")
        file["model_weights"].attrs["layer_names"] = np.array([b"dense"])
        file["model_weights/dense"].attrs["weight_names"] = np.array([b"kernel"])
    model = rebuild(path)

result = model(tf.constant([[1.0, 10.0]]))
assert result.numpy().tolist() == [[32]], f"the restored model returned {result}"
