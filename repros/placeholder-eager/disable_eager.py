"""With eager execution off, a session takes a value for a placeholder."""

import tensorflow as tf

tf.compat.v1.disable_eager_execution()

x = tf.compat.v1.placeholder(tf.float32, [2])
doubled = x * 2

with tf.compat.v1.Session() as sess:
    result = sess.run(doubled, {x: [1, 2]})

assert result.tolist() == [2, 4], "the result is not twice the input"
