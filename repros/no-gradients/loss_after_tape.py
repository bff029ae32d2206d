"""A step on a loss that is averaged after the tape's block should train the variable."""

import numpy as np
import tensorflow as tf

weight = tf.Variable([1.0, 2.0])
target = tf.constant([3.0, 6.0])

with tf.GradientTape() as tape:
    errors = tf.square(weight - target)

loss = tf.reduce_mean(errors)
gradients = tape.gradient(loss, [weight])
tf.keras.optimizers.SGD(0.5).apply_gradients(zip(gradients, [weight]))

assert np.allclose(weight.numpy(), [2.0, 4.0]), "the weight did not move towards the target"
