"""len() of a filtered dataset should be its number of batches."""

import tensorflow as tf

rows = tf.data.Dataset.range(20).filter(lambda n: n < 10)
batches = rows.batch(4)

assert len(batches) == 3, "len() is not the number of batches"
