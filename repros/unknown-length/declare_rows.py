"""The thread's fix: declaring the number of rows should give a batched dataset its length."""

import tensorflow as tf

rows = tf.data.Dataset.from_generator(lambda: range(10), tf.int64, output_shapes=())
# Ten rows make three batches, and the cardinality of a batched dataset counts batches.
batches = rows.batch(4).apply(tf.data.experimental.assert_cardinality(10))

assert sum(1 for _ in batches) == 3, "a full pass did not give every batch"
assert len(batches) == 3, "len() is not the number of batches"
