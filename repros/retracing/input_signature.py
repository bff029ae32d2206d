"""With an input signature, one graph serves Python numbers and tensors of any shape."""

import io
import logging

import tensorflow as tf

log = io.StringIO()
tf.get_logger().addHandler(logging.StreamHandler(log))


@tf.function(input_signature=[tf.TensorSpec(None, tf.float32)])
def total(x):
    return tf.reduce_sum(x)


of_numbers = [total(float(n)).numpy() for n in range(1, 7)]
of_tensors = [total(tf.ones([n])).numpy() for n in range(1, 7)]

assert of_numbers == [1, 2, 3, 4, 5, 6], "the sums are wrong"
assert of_tensors == [1, 2, 3, 4, 5, 6], "the sums are wrong"
assert "triggered tf.function retracing" not in log.getvalue(), "the calls warned of retracing"
