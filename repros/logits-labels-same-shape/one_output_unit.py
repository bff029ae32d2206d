"""A binary classifier with one output unit takes one 0 or 1 for each sample."""

import numpy as np
import tensorflow as tf

layer = tf.keras.layers.Dense(1, "sigmoid", kernel_initializer="zeros", input_shape=(3,))
model = tf.keras.Sequential([layer])
model.compile("sgd", "binary_crossentropy")
labels = np.array([[0], [1], [1], [0]], "float32")

loss = model.test_on_batch(np.ones((4, 3), "float32"), labels)

assert np.isclose(loss, np.log(2)), "the loss is not that of two equally likely classes"
