"""Padding boxes of a known shape inside tf.function should work, however many there are."""

import numpy as np
import tensorflow as tf

MAX_BOXES = 100


@tf.function
def pad(boxes):
    return tf.pad(boxes, [[0, MAX_BOXES - tf.shape(boxes)[0]], [0, 0]])


boxes = tf.ones([101, 4])
padded = pad(boxes)
assert np.array_equal(padded[:100], boxes[:100]), "padding changed the boxes"
