"""len() of a dataset read from a TFRecord file should be its number of batches."""

import tempfile

import tensorflow as tf

path = tempfile.mkdtemp() + "/rows.tfrecord"
with tf.io.TFRecordWriter(path) as writer:
    for n in range(10):
        writer.write(str(n).encode())

rows = tf.data.TFRecordDataset(path).map(tf.strings.to_number)
batches = rows.batch(4)

assert len(batches) == 3, "len() is not the number of batches"
