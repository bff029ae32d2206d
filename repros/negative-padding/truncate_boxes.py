"""Cut the boxes to the limit before padding, and lose those past it."""

import tempfile

import numpy as np
import tensorflow as tf

MAX_BOXES = 100
LARGE, TINY = [0.1, 0.1, 0.9, 0.9], [0.5, 0.5, 0.501, 0.501]  # xmin, ymin, xmax, ymax


def truncate_and_pad(boxes, size):
    """Return exactly `size` rows: the first boxes, then zeros."""
    boxes = boxes[:size]
    return tf.pad(boxes, [[0, size - tf.shape(boxes)[0]], [0, 0]])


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

batches = records.map(lambda image, boxes: (image, truncate_and_pad(boxes, MAX_BOXES))).batch(2)
assert sum(len(images) for images, _ in batches) == 2, "an image was lost"
# The cost: 12 of the 115 boxes are gone.
assert sum(np.any(boxes, axis=-1).sum() for _, boxes in batches) == 103, "wrong boxes kept"

layers = [tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(4), tf.keras.layers.Reshape((1, 4))]
model = tf.keras.Sequential(layers)
model.compile(loss=lambda boxes, guess: tf.reduce_mean((boxes - guess) ** 2), optimizer="sgd")
model.fit(batches, verbose=0)
assert model.get_weights()[1].any(), "fit() returned without training"  # The bias starts at zero.

boxes = tf.ones([101, 4])
padded = tf.function(truncate_and_pad)(boxes, MAX_BOXES)  # With a static shape too.
assert np.array_equal(padded[:100], boxes[:100]), "padding changed the boxes"
