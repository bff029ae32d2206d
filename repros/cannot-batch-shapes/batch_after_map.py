"""Sequences of different lengths that `map` makes should come out as one batch."""

import tensorflow as tf

lengths = tf.data.Dataset.from_tensor_slices([2, 3])
dataset = lengths.map(lambda length: tf.range(1, length + 1))

batch = next(iter(dataset.batch(2)))

assert batch.numpy().tolist() == [[1, 2, 0], [1, 2, 3]], "the batch does not hold both sequences"
