"""`Adam(lr=0.5)` should have a learning rate of 0.5."""

import tensorflow as tf

optimizer = tf.keras.optimizers.Adam(lr=0.5)

rate = float(optimizer.learning_rate.numpy())
assert rate == 0.5, f"lr was ignored: the learning rate is {rate:g}"
