"""A session should compute with the initial value of a TensorFlow 1 variable."""

import tensorflow as tf

tf.compat.v1.disable_v2_behavior()

weight = tf.compat.v1.get_variable("weight", initializer=3.0)
doubled = weight * 2

sess = tf.compat.v1.Session()

assert sess.run(doubled) == 6, "the variable does not have its initial value"
