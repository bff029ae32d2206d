"""A SavedModel loads from the folder that holds `saved_model.pb`."""

import tempfile

import numpy as np
import tensorflow as tf

model = tf.Module()
model.weight = tf.Variable([1.0, 2.0])

with tempfile.TemporaryDirectory() as folder:
    tf.saved_model.save(model, folder)
    restored = tf.saved_model.load(folder)

assert np.allclose(restored.weight.numpy(), [1, 2]), "the restored weight differs"
