"""`take` and `skip` after a seeded `shuffle` should split a dataset into disjoint parts."""

import tensorflow as tf

dataset = tf.data.Dataset.range(100)

shuffled = dataset.shuffle(100, seed=1)
train, validation = shuffled.take(70), shuffled.skip(70)

train_rows = {int(row) for row in train}
validation_rows = {int(row) for row in validation}
assert not train_rows & validation_rows, "the training and validation splits share rows"
assert (len(train_rows), len(validation_rows)) == (70, 30), "rows were lost"
