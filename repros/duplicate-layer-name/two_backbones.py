"""Two copies of one network should be usable in one model."""

import numpy as np
import tensorflow as tf


def backbone():  # Like the networks of `keras.applications`, it has a fixed name.
    x = tf.keras.Input((2,))
    dense = tf.keras.layers.Dense(1, kernel_initializer="ones")
    return tf.keras.Model(x, dense(x), name="backbone")


left = backbone()
right = backbone()
inputs = tf.keras.Input((2,))
model = tf.keras.Model(inputs, tf.keras.layers.Add()([left(inputs), right(inputs)]))

assert np.allclose(model(tf.constant([[1.0, 2.0]])), 6), "the model does not add both copies"
