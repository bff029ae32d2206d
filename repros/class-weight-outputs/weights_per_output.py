"""`fit` should apply one set of class weights to each output."""

import numpy as np
import tensorflow as tf

inputs = tf.keras.Input(shape=(1,))
outputs = [tf.keras.layers.Dense(2, activation="softmax", name=name)(inputs) for name in "ab"]
model = tf.keras.Model(inputs, outputs)
model.compile("sgd", ["sparse_categorical_crossentropy"] * 2)
x = np.zeros((2, 1), "float32")
labels = [np.array([0, 1]), np.array([1, 0])]
class_weight = {"a": {0: 1.0, 1: 3.0}, "b": {0: 1.0, 1: 5.0}}

history = model.fit(x, labels, class_weight=class_weight, verbose=0)

# Each row costs log(2) at first, and the outputs' mean weights are 2 and 3.
loss = history.history["loss"][0]
assert np.isclose(loss, (2 + 3) * np.log(2)), f"the class weights were not applied: loss {loss}"
