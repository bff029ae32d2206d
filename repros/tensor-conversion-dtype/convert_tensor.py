"""A float64 tensor should be turned into a float32 one."""

import numpy as np
import tensorflow as tf

values = tf.constant(np.array([0.5, 1.5]))

result = tf.convert_to_tensor(values, tf.float32)

assert result.dtype == tf.float32, "the result is not float32"
assert result.numpy().tolist() == [0.5, 1.5], "the values changed"
