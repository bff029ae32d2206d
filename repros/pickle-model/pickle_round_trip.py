"""A Keras model should survive pickling."""

import pickle

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mean_squared_error")
x = np.array([[1, 2]], "float32")

loaded = pickle.loads(pickle.dumps(model))

assert np.allclose(loaded(x), model(x)), "the loaded model predicts something else"
