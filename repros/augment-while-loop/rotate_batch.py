"""`RandomRotation` should rotate a batch of images without `while_loop` warnings."""

import io
import logging

import tensorflow as tf

log = io.StringIO()
tf.get_logger().addHandler(logging.StreamHandler(log))
images = tf.ones((2, 4, 4, 1))

result = tf.keras.layers.RandomRotation(0.1, seed=0)(images, training=True)
assert result.shape == images.shape, f"wrong shape: {result.shape}"

assert "Using a while_loop for converting" not in log.getvalue(), "while_loop fallbacks were logged"
