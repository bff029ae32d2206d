"""Advice from the thread: a batch size of 1 should let fit() train, here on an empty file."""

import tempfile

import tensorflow as tf


def parse(record):
    x = tf.io.parse_single_example(record, {"x": tf.io.FixedLenFeature([1], tf.float32)})["x"]
    return x, x


path = tempfile.mkdtemp() + "/empty.tfrecord"
tf.io.TFRecordWriter(path).close()
batches = tf.data.TFRecordDataset(path).map(parse).batch(1)

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
model.fit(batches, verbose=0)

bias = model.get_weights()[1]  # Zero until a step is taken.
assert bias.any(), "fit() returned without training"
