"""A `tf.Module` should list the weights of a Keras layer that it holds."""

import tensorflow as tf

module = tf.Module()
module.dense = tf.keras.layers.Dense(1)
module.dense(tf.ones((1, 2)))  # Creates the kernel and the bias.

shapes = sorted(variable.shape.as_list() for variable in module.trainable_variables)
assert shapes, "the module sees none of its Keras layer's weights"
assert shapes == [[1], [2, 1]], f"wrong variables: {shapes}"
