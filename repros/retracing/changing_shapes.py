"""Calls with tensors of different lengths should not warn of retracing."""

import io
import logging

import tensorflow as tf

log = io.StringIO()
tf.get_logger().addHandler(logging.StreamHandler(log))


@tf.function
def total(x):
    return tf.reduce_sum(x)


of_tensors = [total(tf.ones([n])).numpy() for n in range(1, 7)]

assert of_tensors == [1, 2, 3, 4, 5, 6], "the sums are wrong"
assert "triggered tf.function retracing" not in log.getvalue(), "the calls warned of retracing"
