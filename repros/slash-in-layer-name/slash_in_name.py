"""A layer with a slash in its name should work."""

import tensorflow as tf

layer = tf.keras.layers.Dense(1, kernel_initializer="ones", name="block1/dense")
result = layer(tf.constant([[2.0, 3.0]]))

assert result.numpy().tolist() == [[5]], f"the layer returned {result}"
