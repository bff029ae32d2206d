"""A column of pyarrow should reach TensorFlow as a NumPy array."""

import pyarrow
import tensorflow as tf

column = pyarrow.array([1.0, 2.0, 3.0])
total = tf.reduce_sum(column.to_numpy())

assert float(total) == 6, f"the column sums to {float(total)}"
