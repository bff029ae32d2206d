"""Both layers augment a batch without `while_loop` warnings when given one image at a time."""

import io
import logging

import tensorflow as tf


def augment_each(layer, images):
    return tf.map_fn(lambda image: layer(image, training=True), images)


log = io.StringIO()
tf.get_logger().addHandler(logging.StreamHandler(log))
images = tf.ones((2, 4, 4, 1))

for layer in (
    tf.keras.layers.RandomTranslation(0.2, 0.2, seed=0),
    tf.keras.layers.RandomRotation(0.1, seed=0),
):
    result = augment_each(layer, images)
    assert result.shape == images.shape, f"wrong shape: {result.shape}"

assert "Using a while_loop for converting" not in log.getvalue(), "while_loop fallbacks were logged"
