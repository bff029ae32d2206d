"""A model that is compiled with an instance of the loss class reports that loss."""

import numpy as np
import tensorflow as tf


class AbsoluteError(tf.keras.losses.Loss):
    def __init__(self):
        super().__init__(name="absolute_error")

    def call(self, y_true, y_pred):
        return tf.reduce_mean(tf.abs(y_true - y_pred), axis=-1)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=(2,))])
model.compile("sgd", loss=AbsoluteError())
loss = model.test_on_batch(np.array([[1, 2]], "float32"), np.array([[5]], "float32"))

assert np.isclose(loss, 2), "the loss is not the absolute error"
