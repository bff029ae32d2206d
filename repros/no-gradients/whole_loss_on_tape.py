"""A loss that is computed wholly inside the tape's block trains the variable."""

import numpy as np
import tensorflow as tf


def gradients_of(compute_loss, variables):
    with tf.GradientTape() as tape:
        loss = compute_loss()
    return tape.gradient(loss, variables)


weight = tf.Variable([1.0, 2.0])
target = tf.constant([3.0, 6.0])

gradients = gradients_of(lambda: tf.reduce_mean(tf.square(weight - target)), [weight])
tf.keras.optimizers.SGD(0.5).apply_gradients(zip(gradients, [weight]))

assert np.allclose(weight.numpy(), [2.0, 4.0]), "the weight did not move towards the target"
