"""A random function in `tf.function` should draw a new number on each call."""

import numpy as np
import tensorflow as tf


def add_noise(x):
    return x + np.random.uniform()


traced = tf.function(add_noise)
values = [float(traced(tf.constant(0.0))) for _ in range(10)]

assert len(set(values)) > 1, "every call drew the same number"
