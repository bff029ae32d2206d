"""The categorical cross-entropy computes the loss from one-hot labels."""

import numpy as np
import tensorflow as tf

layer = tf.keras.layers.Dense(3, "softmax", kernel_initializer="zeros", input_shape=(2,))
model = tf.keras.Sequential([layer])
model.compile("sgd", loss="categorical_crossentropy")
labels = np.eye(3, dtype="float32")[[0, 1, 2, 1]]

loss = model.evaluate(np.ones((4, 2), "float32"), labels, verbose=0)

assert np.isclose(loss, np.log(3)), "the loss is not that of three equally likely classes"
