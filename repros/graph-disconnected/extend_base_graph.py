"""A head that is built on the base model's own input and output leaves one connected graph."""

import numpy as np
import tensorflow as tf

base_input = tf.keras.Input((2,))
inner = tf.keras.layers.Dense(1, kernel_initializer="ones")
base = tf.keras.Model(base_input, inner(base_input))
head = tf.keras.layers.Dense(1, kernel_initializer="ones")

inputs = tf.keras.Input((2,))
model = tf.keras.Model(base.input, head(base.output))
features = tf.keras.Model(model.input, inner.output)

assert np.allclose(features(tf.constant([[1.0, 2.0]])), 3), "the inner layer's output is wrong"
