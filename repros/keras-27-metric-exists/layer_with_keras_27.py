"""`tf.keras` should load with Keras 2.7 installed."""

import tensorflow as tf

layer = tf.keras.layers.ReLU()
output = layer(tf.constant([-1.0, 2.0]))

assert output.numpy().tolist() == [0, 2], "the layer gives something else"
