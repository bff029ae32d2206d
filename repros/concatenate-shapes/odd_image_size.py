"""A U-Net's skip connection should join an image to its pooled and upsampled copy."""

import numpy as np
import tensorflow as tf

image = np.ones((1, 5, 5, 1), "float32")
inputs = tf.keras.Input(image.shape[1:])
down = tf.keras.layers.MaxPooling2D(2)(inputs)
up = tf.keras.layers.UpSampling2D(2)(down)
model = tf.keras.Model(inputs, tf.keras.layers.Concatenate()([inputs, up]))

result = model(image).numpy()

assert np.array_equal(result[:, :5, :5], np.ones((1, 5, 5, 2))), "the two copies were not joined"
