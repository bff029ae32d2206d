"""A TensorFlow op applied to a Keras `Input` should become part of the model."""

import tensorflow as tf

inputs = tf.keras.Input(shape=(2,))

model = tf.keras.Model(inputs, tf.square(inputs))

result = model(tf.constant([[2.0, 3.0]])).numpy().tolist()
assert result == [[4.0, 9.0]], f"wrong result: {result}"
