"""The same files load once the arguments that they do not use are dropped."""

import json
import tempfile

import numpy as np
import tensorflow as tf
from h5py import File


def load_keras2_h5(path):
    def without(name, key, default):
        class Loader(getattr(tf.keras.layers, name)):
            @classmethod
            def from_config(cls, config):
                if config.pop(key, default) != default:
                    raise ValueError(f"{name} really uses {key}, which Keras 3 lacks")
                return cls.__base__.from_config(config)

        return Loader

    loaders = {name: without(name, "time_major", False) for name in ("GRU", "LSTM", "SimpleRNN")}
    loaders["DepthwiseConv2D"] = without("DepthwiseConv2D", "groups", 1)
    # A scope, because early Keras 3 ignores load_model's custom_objects for an .h5 file.
    with tf.keras.utils.custom_object_scope(loaders):
        return tf.keras.models.load_model(path)


# What Keras 2.15.0 writes to an .h5 file, trimmed.
for name, options, shape in [
    ("DepthwiseConv2D", {"kernel_size": [1, 1], "groups": 1}, (1, 1, 1)),
    ("GRU", {"units": 1, "time_major": False}, (1, 1)),
]:
    layers = [
        {"class_name": "InputLayer", "config": {"batch_input_shape": [None, *shape]}},
        {"class_name": name, "config": options},
    ]
    config = {"class_name": "Sequential", "config": {"name": "sequential", "layers": layers}}
    model = tf.keras.Sequential([tf.keras.Input(shape), getattr(tf.keras.layers, name)(1)])
    x = tf.ones((1, *shape))

    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/model.h5"
        model.save(path)
        with File(path, "r+") as file:
            file.attrs["model_config"] = json.dumps(config)
        restored = load_keras2_h5(path)

    assert np.allclose(restored(x), model(x)), "the restored model predicts something else"
