"""A model takes inputs and labels from a generator that yields tuples."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(2,))])
model.compile("sgd", "mse")
x, y = np.array([[1, 2]], "float32"), np.array([[1]], "float32")


def batches():
    while True:
        yield (x, y)


loss = model.evaluate(batches(), steps=1, verbose=0)

assert np.isclose(loss, 4), "the loss is not the squared error"
