"""A generator can give a model its two inputs as a tuple."""

import numpy as np
import tensorflow as tf


def batches():
    left, right, labels = np.array([[2.0]]), np.array([[3.0]]), np.array([[5.0]])
    while True:
        yield (left, right), labels


inputs = [tf.keras.Input((1,)), tf.keras.Input((1,))]
model = tf.keras.Model(inputs, tf.keras.layers.Add()(inputs))
result = model.predict(batches(), steps=1, verbose=0)

assert result.tolist() == [[5]], f"the model predicted {result}"
