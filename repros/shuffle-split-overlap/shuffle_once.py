"""A shuffle that keeps one order on every pass splits into disjoint parts."""

import tensorflow as tf


def split(dataset, first_size, buffer_size, seed=1):
    shuffled = dataset.shuffle(buffer_size, seed=seed, reshuffle_each_iteration=False)
    return shuffled.take(first_size), shuffled.skip(first_size)


dataset = tf.data.Dataset.range(100)

train, validation = split(dataset, 70, buffer_size=100)

train_rows = {int(row) for row in train}
validation_rows = {int(row) for row in validation}
assert not train_rows & validation_rows, "the training and validation splits share rows"
assert (len(train_rows), len(validation_rows)) == (70, 30), "rows were lost"
