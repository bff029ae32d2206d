"""`add_weight` should take the weight's name as its first argument."""

import tensorflow as tf


class Scale(tf.keras.layers.Layer):
    def build(self, input_shape):
        self.scale = self.add_weight("scale", shape=(2,), initializer="ones")

    def call(self, x):
        return x * self.scale


result = Scale()(tf.constant([[2.0, 3.0]]))

assert result.numpy().tolist() == [[2, 3]], f"the layer returned {result}"
