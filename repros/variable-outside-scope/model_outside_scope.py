"""A model that is compiled in a strategy's scope should train."""

import numpy as np
import tensorflow as tf

strategy = tf.distribute.MirroredStrategy(["/cpu:0"])
layers = [tf.keras.layers.Dense(1, kernel_initializer="zeros", input_shape=(1,))]

model = tf.keras.Sequential(layers)
with strategy.scope():
    model.compile(tf.keras.optimizers.SGD(0.25), "mse")
model.fit(tf.data.Dataset.from_tensors(([[1.0]], [[1.0]])), verbose=0)

assert np.allclose(model.get_weights()[0], 0.5), "the model did not take one step"
