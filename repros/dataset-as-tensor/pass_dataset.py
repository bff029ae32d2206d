"""An op should be applied to all the values of a dataset."""

import tensorflow as tf

values = tf.data.Dataset.from_tensor_slices([1.0, 2.0, 3.0])
batches = values.batch(2).map(lambda batch: batch * 2)

squares = tf.square(batches)

assert squares.numpy().tolist() == [4, 16, 36], "the squares are wrong"
