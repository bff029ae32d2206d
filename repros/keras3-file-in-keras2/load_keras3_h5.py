"""`load_model` should read an `.h5` file that Keras 3 wrote."""

import json
import tempfile

import numpy as np
import tensorflow as tf
from h5py import File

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
    model = tf.keras.models.load_model(path)

result = model(tf.constant([[1.0, 10.0]]))
assert result.numpy().tolist() == [[32]], f"the restored model returned {result}"
