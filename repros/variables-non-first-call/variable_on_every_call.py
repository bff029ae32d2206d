"""A `tf.function` should be able to create the variable that it uses."""

import tensorflow as tf


class Scale(tf.Module):
    @tf.function
    def __call__(self, x):
        self.factor = tf.Variable(2.0)
        return self.factor * x


result = Scale()(tf.constant(3.0))

assert result.numpy() == 6.0, "the input was not scaled"
