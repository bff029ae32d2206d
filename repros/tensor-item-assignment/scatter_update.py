"""`tf.tensor_scatter_nd_update` gives a copy with the element replaced."""

import tensorflow as tf

values = tf.constant([1.0, 2.0, 3.0])

values = tf.tensor_scatter_nd_update(values, indices=[[1]], updates=[9.0])

assert values.numpy().tolist() == [1, 9, 3], "the element was not replaced"
