"""A session should give the value of a product of constants."""

import tensorflow as tf

product = tf.constant(2.0) * tf.constant(4.0)

sess = tf.compat.v1.Session()
result = sess.run(product)

assert result == 8, "the product is wrong"
