"""With `decay=1`, the second step should be half as long as the first."""

import tensorflow as tf

optimizer = tf.keras.optimizers.SGD(learning_rate=0.5, decay=1.0)
weight = tf.Variable(2.0)
for _ in range(2):
    optimizer.apply_gradients([(tf.constant(1.0), weight)])

assert weight.numpy() != 1.0, "decay was ignored: both steps used the first rate"
assert weight.numpy() == 2 - 0.5 - 0.25, f"the weight is {weight.numpy()}"
