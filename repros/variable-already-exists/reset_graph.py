"""A model can be built again in a new default graph."""

import tensorflow as tf

tf.compat.v1.disable_eager_execution()


def build_model(value):
    return tf.compat.v1.get_variable("weight", initializer=value)


build_model(1.0)
tf.compat.v1.reset_default_graph()
model = build_model(2.0)

with tf.compat.v1.Session() as sess:
    sess.run(tf.compat.v1.global_variables_initializer())
    assert sess.run(model) == 2, "the second model does not have its own weight"
