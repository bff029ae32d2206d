"""The optimizer of the same name outside `legacy` updates the variable."""

import tensorflow as tf

optimizer = tf.keras.optimizers.SGD(learning_rate=0.5)
weight = tf.Variable(2.0)
optimizer.apply_gradients([(tf.constant(1.0), weight)])

assert weight.numpy() == 1.5, f"the weight is {weight.numpy()}"
