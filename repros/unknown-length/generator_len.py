"""len() of a dataset made from a generator should be its number of batches."""

import tensorflow as tf

rows = tf.data.Dataset.from_generator(lambda: range(10), tf.int64, output_shapes=())
batches = rows.batch(4)

assert len(batches) == 3, "len() is not the number of batches"
