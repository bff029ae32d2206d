"""A model should predict for one image."""

import numpy as np
import tensorflow as tf

layer = tf.keras.layers.Conv2D(1, 2, kernel_initializer="ones", input_shape=(2, 2, 3))
model = tf.keras.Sequential([layer])
image = np.ones((2, 2, 3), "float32")

prediction = model.predict_on_batch(image)

assert np.array_equal(prediction, [[[[12]]]]), "the prediction is not the sum of the pixels"
