"""One tape should give the gradients of two losses."""

import tensorflow as tf

x = tf.Variable(3.0)

with tf.GradientTape() as tape:
    square = x * x
    cube = square * x

gradients = [tape.gradient(loss, x).numpy() for loss in (square, cube)]

assert gradients == [6.0, 27.0], "the gradients are wrong"
