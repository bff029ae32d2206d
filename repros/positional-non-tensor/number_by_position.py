"""A layer should take a Python number as its second argument."""

import tensorflow as tf


class Scale(tf.keras.layers.Layer):
    def call(self, x, factor):
        return x * factor


layer = Scale()
x = tf.constant([[2.0, 3.0]])
result = layer(x, 2)

assert result.numpy().tolist() == [[4, 6]], f"the layer returned {result}"
