"""`InverseTimeDecay` with `decay_steps=1` gives the rates that `decay` gave."""

import tensorflow as tf

rate = tf.keras.optimizers.schedules.InverseTimeDecay(0.5, decay_steps=1, decay_rate=1.0)
optimizer = tf.keras.optimizers.SGD(learning_rate=rate)
weight = tf.Variable(2.0)
for _ in range(2):
    optimizer.apply_gradients([(tf.constant(1.0), weight)])

assert weight.numpy() != 1.0, "decay was ignored: both steps used the first rate"
assert weight.numpy() == 2 - 0.5 - 0.25, f"the weight is {weight.numpy()}"
