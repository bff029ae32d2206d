"""Check for one batch before training, and fail early with a message that names the data."""

import tempfile

import numpy as np
import tensorflow as tf


def require_one_batch(data, name):
    """Raise unless a batched dataset or an array has something in it. Needs no length."""
    for _ in data:
        return
    raise ValueError(
        f"The {name} is empty, so an epoch would have zero steps. Check the input files, "
        "validation_split, take() and skip(), and batch(drop_remainder=True)."
    )


def parse(record):
    x = tf.io.parse_single_example(record, {"x": tf.io.FixedLenFeature([1], tf.float32)})["x"]
    return x, x


path = tempfile.mkdtemp() + "/empty.tfrecord"
tf.io.TFRecordWriter(path).close()
batches = tf.data.TFRecordDataset(path).map(parse).batch(8)

x = np.ones((1, 1), "float32")
cut = int(len(x) * (1 - 0.5))  # Where Keras cuts the rows for validation_split=0.5.

for name, data in [("TFRecord file", batches), ("training split", x[:cut])]:
    with np.testing.assert_raises_regex(ValueError, f"The {name} is empty"):
        require_one_batch(data, name)

# Data that has a batch passes, and the check does not use it up.
require_one_batch(x[cut:], "validation split")
with tf.io.TFRecordWriter(path) as writer:
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.append(1.0)
    writer.write(example.SerializeToString())
require_one_batch(batches, "TFRecord file")
assert sum(1 for _ in batches) == 1, "the check used up a batch"
