"""A model with an LSTM should build with NumPy 1.20 installed."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.LSTM(2, input_shape=(3, 1))])
output = model(np.zeros((1, 3, 1), "float32"))

assert output.numpy().tolist() == [[0, 0]], "a new LSTM does not map zeros to zeros"
