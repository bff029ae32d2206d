"""A function of the shape should serve as a layer's initializer."""

import numpy as np
import tensorflow as tf


def halves(shape):
    return tf.fill(shape, 0.5)


layer = tf.keras.layers.Dense(1, kernel_initializer=halves)

assert np.allclose(layer(tf.constant([[1.0, 3.0]])), 2), "the kernel is not what was asked for"
