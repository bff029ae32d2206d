"""A mask that is cast to the dtype of the scores can be multiplied with them."""

import tensorflow as tf


def overlap(y_true, y_pred):
    return tf.reduce_sum(tf.cast(y_true, y_pred.dtype) * y_pred)


mask = tf.constant([1, 0], tf.uint8)
scores = tf.constant([0.75, 0.5])

assert overlap(mask, scores).numpy() == 0.75, "the overlap is wrong"
