"""Two convolutions with pooling between them should run on a small image."""

import numpy as np
import tensorflow as tf

options = {"kernel_size": 3, "kernel_initializer": "ones", "padding": "valid"}
inputs = tf.keras.Input((4, 4, 1))
x = tf.keras.layers.Conv2D(1, **options)(inputs)
x = tf.keras.layers.MaxPooling2D(2)(x)
x = tf.keras.layers.Conv2D(1, **options)(x)
model = tf.keras.Model(inputs, x)

result = model(np.ones((1, 4, 4, 1), "float32"))

assert np.array_equal(result, np.full((1, 2, 2, 1), 36)), "the result is not the 2 x 2 map of sums"
