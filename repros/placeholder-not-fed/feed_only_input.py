"""A session should give the scaled input."""

import tensorflow as tf

tf.compat.v1.disable_eager_execution()

x = tf.compat.v1.placeholder(tf.float32, [2], name="x")
scale = tf.compat.v1.placeholder(tf.float32, [], name="scale")
scaled = x * scale

with tf.compat.v1.Session() as sess:
    result = sess.run(scaled, feed_dict={x: [1, 2]})

assert result.tolist() == [3, 6], "the input was not scaled"
