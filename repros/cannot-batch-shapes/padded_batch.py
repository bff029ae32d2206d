"""`padded_batch` fills the shorter sequences with zeros."""

import tensorflow as tf

dataset = tf.data.Dataset.from_generator(lambda: [[1, 2], [1, 2, 3]], tf.int32, [None])

batch = next(iter(dataset.padded_batch(2, padded_shapes=[None])))

assert batch.numpy().tolist() == [[1, 2, 0], [1, 2, 3]], "the batch does not hold both sequences"
