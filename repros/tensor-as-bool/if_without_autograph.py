"""A graph function that AutoGraph has not converted should be able to branch on a tensor."""

import tensorflow as tf


@tf.function(autograph=False)
def magnitude(x):
    return x if x > 0 else -x


results = [magnitude(tf.constant(x)).numpy() for x in (-2.0, 3.0)]

assert results == [2.0, 3.0], "the wrong branch was taken"
