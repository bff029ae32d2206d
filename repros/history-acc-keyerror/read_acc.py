"""The history that `fit` returns should hold each epoch's accuracy."""

import numpy as np
import tensorflow as tf

dense = tf.keras.layers.Dense(1, "sigmoid", kernel_initializer="ones", input_shape=(1,))
model = tf.keras.Sequential([dense])
model.compile("sgd", "binary_crossentropy", metrics=["accuracy"])
x, y = np.array([[-5], [5]], "float32"), np.array([[0], [1]], "float32")
history = model.fit(x, y, verbose=0)

accuracy = history.history["acc"]

assert accuracy == [1], "the history does not hold the epoch's accuracy"
