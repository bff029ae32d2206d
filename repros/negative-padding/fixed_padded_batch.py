"""padded_batch() to a fixed size should let every image through, however crowded."""

import tempfile

import numpy as np
import tensorflow as tf

MAX_BOXES = 100
LARGE, TINY = [0.1, 0.1, 0.9, 0.9], [0.5, 0.5, 0.501, 0.501]  # xmin, ymin, xmax, ymax


def parse(record):
    spec = {"image": tf.io.FixedLenFeature([1], "float32"), "boxes": tf.io.VarLenFeature("float32")}
    example = tf.io.parse_single_example(record, spec)
    return example["image"], tf.reshape(example["boxes"].values, [-1, 4])


path = tempfile.mkdtemp() + "/detections.tfrecord"
with tf.io.TFRecordWriter(path) as writer:
    for boxes in ([LARGE] * 3, [LARGE] * 101 + [TINY] * 11):  # 3 boxes, then 112.
        example = tf.train.Example()
        example.features.feature["image"].float_list.value.append(1.0)
        example.features.feature["boxes"].float_list.value.extend(np.ravel(boxes))
        writer.write(example.SerializeToString())
records = tf.data.TFRecordDataset(path).map(parse)

batches = records.padded_batch(2, padded_shapes=([1], [MAX_BOXES, 4]))
assert sum(len(images) for images, _ in batches) == 2, "an image was lost"
