"""A function given to `Dataset.map` should be able to read its argument's value."""

import tensorflow as tf


def name_length(name):
    return len(name.numpy().decode())


names = tf.data.Dataset.from_tensor_slices(["cat", "horse"])
lengths = names.map(name_length)

assert [length.numpy() for length in lengths] == [3, 5], "the lengths are wrong"
