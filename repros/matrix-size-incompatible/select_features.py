"""The product works on just the columns that the weights were made for."""

import tensorflow as tf

table = tf.constant([[1.0, 2.0, 0.0], [3.0, 4.0, 1.0]])  # Two features, then the label.
weights = tf.constant([[10.0], [1.0]])

predictions = tf.matmul(table[:, :2], weights)

assert predictions.numpy().tolist() == [[12], [34]], "the predictions are wrong"
