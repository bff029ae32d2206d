"""Tiny objects pad and train without error while no image has more boxes than the limit."""

import tempfile

import numpy as np
import tensorflow as tf

MAX_BOXES = 100
TINY = [0.5, 0.5, 0.501, 0.501]  # xmin, ymin, xmax, ymax


def parse(record):
    spec = {"image": tf.io.FixedLenFeature([1], "float32"), "boxes": tf.io.VarLenFeature("float32")}
    example = tf.io.parse_single_example(record, spec)
    return example["image"], tf.reshape(example["boxes"].values, [-1, 4])


def pad(image, boxes):
    return image, tf.pad(boxes, [[0, MAX_BOXES - tf.shape(boxes)[0]], [0, 0]])


path = tempfile.mkdtemp() + "/detections.tfrecord"
with tf.io.TFRecordWriter(path) as writer:
    for boxes in ([TINY] * 3, [TINY] * 100):  # Under the limit, then exactly on it.
        example = tf.train.Example()
        example.features.feature["image"].float_list.value.append(1.0)
        example.features.feature["boxes"].float_list.value.extend(np.ravel(boxes))
        writer.write(example.SerializeToString())
records = tf.data.TFRecordDataset(path).map(parse)

batches = records.map(pad).batch(2)
assert sum(len(images) for images, _ in batches) == 2, "an image was lost"
assert sum(np.any(boxes, axis=-1).sum() for _, boxes in batches) == 103, "a box was lost"

layers = [tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(4), tf.keras.layers.Reshape((1, 4))]
model = tf.keras.Sequential(layers)
model.compile(loss=lambda boxes, guess: tf.reduce_mean((boxes - guess) ** 2), optimizer="sgd")
model.fit(batches, verbose=0)
assert model.get_weights()[1].any(), "fit() returned without training"  # The bias starts at zero.
