"""`model.input` of a built `Sequential` should be the start of a second model."""

import tensorflow as tf

hidden = tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(2,))
model = tf.keras.Sequential([hidden, tf.keras.layers.Activation("sigmoid")])

features = tf.keras.Model(model.input, hidden.output)
result = features(tf.constant([[2.0, 3.0]]))

assert result.numpy().tolist() == [[5]], f"the hidden layer returned {result}"
