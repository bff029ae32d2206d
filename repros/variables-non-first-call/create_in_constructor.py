"""A variable that is created once, outside the `tf.function`, can be used inside it."""

import tensorflow as tf


class Scale(tf.Module):
    def __init__(self):
        super().__init__()
        self.factor = tf.Variable(2.0)

    @tf.function
    def __call__(self, x):
        return self.factor * x


result = Scale()(tf.constant(3.0))

assert result.numpy() == 6.0, "the input was not scaled"
