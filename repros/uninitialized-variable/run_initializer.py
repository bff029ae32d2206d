"""A variable has its value once the session has run the initializer."""

import tensorflow as tf

tf.compat.v1.disable_eager_execution()

weight = tf.compat.v1.get_variable("weight", initializer=3.0)
doubled = weight * 2

sess = tf.compat.v1.Session()
sess.run(tf.compat.v1.global_variables_initializer())

assert sess.run(doubled) == 6, "the variable does not have its initial value"
