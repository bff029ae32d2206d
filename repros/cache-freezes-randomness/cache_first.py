"""Random steps that come after `cache` run anew in each epoch."""

import numpy as np
import tensorflow as tf


def augment(x):
    return x + tf.random.uniform((), maxval=0.5)


dataset = tf.data.Dataset.from_tensor_slices(np.arange(30, dtype="float32"))
dataset = dataset.cache().shuffle(30).map(augment)
first, second = (epoch.numpy() for epoch in dataset.repeat(2).batch(30))

assert list(first) != list(second), "the second epoch is a copy of the first"
assert list(first // 1) != list(second // 1), "the order did not change"
assert sorted(first) != sorted(second), "the augmentation did not change"
