"""A function that has no source file should be traced without a warning."""

import io
import logging

import tensorflow as tf

log = io.StringIO()
tf.get_logger().addHandler(logging.StreamHandler(log))

namespace = {}
exec(compile("def double(x): return 2 * x", "<generated>", "exec"), namespace)
double = tf.function(namespace["double"])

assert double(tf.constant(3.0)).numpy() == 6.0, "the input was not doubled"
warned = "Unable to locate the source code" in log.getvalue()
assert not warned, "AutoGraph warned that it found no source code"
