"""`tf.cast` changes the dtype of a tensor."""

import numpy as np
import tensorflow as tf

values = tf.constant(np.array([0.5, 1.5]))

result = tf.cast(values, tf.float32)

assert result.dtype == tf.float32, "the result is not float32"
assert result.numpy().tolist() == [0.5, 1.5], "the values changed"
