"""With eager execution off, ops go into the graph that the session runs."""

import tensorflow as tf

tf.compat.v1.disable_eager_execution()

product = tf.constant(2.0) * tf.constant(4.0)

sess = tf.compat.v1.Session()
result = sess.run(product)

assert result == 8, "the product is wrong"
