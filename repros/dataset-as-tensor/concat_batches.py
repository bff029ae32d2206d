"""The batches of a dataset, joined into one tensor, can be given to an op."""

import tensorflow as tf

values = tf.data.Dataset.from_tensor_slices([1.0, 2.0, 3.0])
batches = values.batch(2).map(lambda batch: batch * 2)

squares = tf.square(tf.concat(list(batches), axis=0))

assert squares.numpy().tolist() == [4, 16, 36], "the squares are wrong"
