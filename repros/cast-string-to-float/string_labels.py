"""A classifier should compute its loss for samples that are labelled with class names."""

import numpy as np
import tensorflow as tf

layer = tf.keras.layers.Dense(1, "sigmoid", kernel_initializer="ones", input_shape=(1,))
model = tf.keras.Sequential([layer])
model.compile("sgd", "binary_crossentropy")
x = np.array([[-1], [1]], "float32")
names = np.array(["cat", "dog"])
labels = names

loss = model.evaluate(tf.data.Dataset.from_tensors((x, labels.reshape(-1, 1))), verbose=0)

assert np.isclose(loss, np.log(1 + np.exp(-1))), "the loss is not that of cat = 0 and dog = 1"
