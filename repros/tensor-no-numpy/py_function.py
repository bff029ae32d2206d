"""`tf.py_function` calls the function with eager tensors, which have values."""

import tensorflow as tf


def name_length(name):
    return len(name.numpy().decode())


names = tf.data.Dataset.from_tensor_slices(["cat", "horse"])
lengths = names.map(lambda name: tf.py_function(name_length, [name], tf.int32))

assert [length.numpy() for length in lengths] == [3, 5], "the lengths are wrong"
