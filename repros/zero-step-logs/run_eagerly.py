"""Advice from the thread: run_eagerly=True should let fit() train when no batch is left."""

import numpy as np
import tensorflow as tf

x = np.ones((3, 1), "float32")
rows = tf.data.Dataset.from_tensor_slices((x, x))
batches = rows.batch(8, drop_remainder=True)  # Three rows fill no batch of eight.

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd", run_eagerly=True)
model.fit(batches, verbose=0)

bias = model.get_weights()[1]  # Zero until a step is taken.
assert bias.any(), "fit() returned without training"
