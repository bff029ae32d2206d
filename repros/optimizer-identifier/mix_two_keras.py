"""A `tf_keras` model should train with an optimizer from `tf.keras`."""

import numpy as np
import tensorflow as tf
import tf_keras

layer = tf_keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros", input_shape=(1,))
model = tf_keras.Sequential([layer])
model.compile(tf.keras.optimizers.Adam(0.1), "mse")
model.train_on_batch(tf.ones((1, 1)), tf.ones((1, 1)))

assert np.allclose(layer.get_weights(), 0.1, atol=1e-3), "Adam did not take one step"
