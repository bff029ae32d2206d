"""A model's JSON and weights can be pickled, and the model rebuilt from them."""

import pickle

import numpy as np
import tensorflow as tf


def dumps_model(model):
    return pickle.dumps((model.to_json(), model.get_weights()))


def loads_model(data):
    architecture, weights = pickle.loads(data)
    model = tf.keras.models.model_from_json(architecture)
    model.set_weights(weights)
    return model


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mean_squared_error")
x = np.array([[1, 2]], "float32")

loaded = loads_model(dumps_model(model))

assert np.allclose(loaded(x), model(x)), "the loaded model predicts something else"
