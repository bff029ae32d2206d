"""A traced function should flatten frames when -1 stands for the number of clips."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([None, None, 2, 2])])
def flatten_frames(x):
    return tf.reshape(x, [-1, x.shape[1], 4])


clips = np.arange(24, dtype="float32").reshape(2, 3, 2, 2)

assert np.array_equal(flatten_frames(clips), clips.reshape(2, 3, 4)), "the frames are mixed up"
