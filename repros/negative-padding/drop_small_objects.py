"""Advice quoted in the thread: dropping small objects should let every image through."""

import tempfile

import numpy as np
import tensorflow as tf

MAX_BOXES = 100
LARGE, TINY = [0.1, 0.1, 0.9, 0.9], [0.5, 0.5, 0.501, 0.501]  # xmin, ymin, xmax, ymax


def parse(record):
    spec = {"image": tf.io.FixedLenFeature([1], "float32"), "boxes": tf.io.VarLenFeature("float32")}
    example = tf.io.parse_single_example(record, spec)
    return example["image"], tf.reshape(example["boxes"].values, [-1, 4])


def drop_small(image, boxes):
    # Helps only if it happens to leave MAX_BOXES or fewer. Here it leaves 101.
    sides = boxes[:, 2:] - boxes[:, :2]
    return image, tf.boolean_mask(boxes, tf.reduce_min(sides, axis=1) > 0.05)


def pad(image, boxes):
    return image, tf.pad(boxes, [[0, MAX_BOXES - tf.shape(boxes)[0]], [0, 0]])


path = tempfile.mkdtemp() + "/detections.tfrecord"
with tf.io.TFRecordWriter(path) as writer:
    for boxes in ([LARGE] * 3, [LARGE] * 101 + [TINY] * 11):  # 3 boxes, then 112.
        example = tf.train.Example()
        example.features.feature["image"].float_list.value.append(1.0)
        example.features.feature["boxes"].float_list.value.extend(np.ravel(boxes))
        writer.write(example.SerializeToString())
records = tf.data.TFRecordDataset(path).map(parse)

batches = records.map(drop_small).map(pad).batch(2)
assert sum(len(images) for images, _ in batches) == 2, "an image was lost"
