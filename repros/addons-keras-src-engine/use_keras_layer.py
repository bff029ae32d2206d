"""Keras has its own `GroupNormalization`, which needs no Addons."""

import numpy as np
import tensorflow as tf
from keras.layers import GroupNormalization

layer = GroupNormalization(groups=1)
output = layer(tf.constant([[[1.0, 3.0], [1.0, 3.0]]]))

assert np.allclose(output, [[[-1, 1], [-1, 1]]], atol=0.01), "the group is not normalized"
