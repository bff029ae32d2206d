"""State that is assigned to a `tf.Variable` is usable after the call."""

import tensorflow as tf


class Counter:
    def __init__(self):
        self.total = tf.Variable(1.0)

    @tf.function
    def add(self, x):
        self.total.assign(self.total + x)


counter = Counter()
counter.add(tf.constant(2.0))

assert (counter.total * 2).numpy() == 6.0, "the total was not updated"
