"""A `hub.KerasLayer` should work in a `Sequential` model."""

import tensorflow as tf
import tensorflow_hub as hub

double = hub.KerasLayer(lambda x: 2 * x, input_shape=(2,))  # In place of a model's URL.
model = tf.keras.Sequential([double])
output = model(tf.constant([[1.0, 2.0]]))

assert output.numpy().tolist() == [[2, 4]], "the model does not apply the Hub layer"
