"""`tf.random` draws a new number each time, in `Dataset.map` and in `tf.function`."""

import numpy as np
import tensorflow as tf


def add_noise(x):
    return x + tf.random.uniform(())


dataset = tf.data.Dataset.from_tensor_slices(np.zeros(10, "float32")).map(add_noise)
values = [float(value) for value in dataset]
assert len(set(values)) > 1, "every call drew the same number"

traced = tf.function(add_noise)
values = [float(traced(tf.constant(0.0))) for _ in range(10)]
assert len(set(values)) > 1, "every call drew the same number"
