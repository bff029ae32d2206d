"""A random function in `Dataset.map` should draw a new number for each element."""

import numpy as np
import tensorflow as tf


def add_noise(x):
    return x + np.random.uniform()


dataset = tf.data.Dataset.from_tensor_slices(np.zeros(10, "float32")).map(add_noise)
values = [float(value) for value in dataset]

assert len(set(values)) > 1, "every call drew the same number"
