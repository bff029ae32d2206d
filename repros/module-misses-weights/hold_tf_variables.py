"""A `tf.Module` lists a layer's weights once it also holds the `tf.Variable` inside each."""

import tensorflow as tf


def tf_variables(layer):
    return [w if isinstance(w, tf.Variable) else w.value for w in layer.weights]


module = tf.Module()
module.dense = tf.keras.layers.Dense(1)
module.dense(tf.ones((1, 2)))  # Creates the kernel and the bias.

module.dense_variables = tf_variables(module.dense)

shapes = sorted(variable.shape.as_list() for variable in module.trainable_variables)
assert shapes, "the module sees none of its Keras layer's weights"
assert shapes == [[1], [2, 1]], f"wrong variables: {shapes}"
