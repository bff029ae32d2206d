"""`tf.cond` branches on a tensor with or without AutoGraph."""

import tensorflow as tf


@tf.function(autograph=False)
def magnitude(x):
    return tf.cond(x > 0, lambda: x, lambda: -x)


results = [magnitude(tf.constant(x)).numpy() for x in (-2.0, 3.0)]

assert results == [2.0, 3.0], "the wrong branch was taken"
