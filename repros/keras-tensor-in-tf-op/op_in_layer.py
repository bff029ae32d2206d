"""A TensorFlow op inside a layer's `call` becomes part of the model."""

import tensorflow as tf


class Square(tf.keras.layers.Layer):
    def call(self, x):
        return tf.square(x)  # Any TensorFlow ops can go here.


inputs = tf.keras.Input(shape=(2,))

model = tf.keras.Model(inputs, Square()(inputs))

result = model(tf.constant([[2.0, 3.0]])).numpy().tolist()
assert result == [[4.0, 9.0]], f"wrong result: {result}"
