"""Declare the number of batches with assert_cardinality, and len() works."""

import tempfile

import tensorflow as tf


def declare_batches(batches, row_count, batch_size):
    """Give a batched dataset its length: the number of batches, counting the last, short one."""
    batch_count = (row_count + batch_size - 1) // batch_size
    return batches.apply(tf.data.experimental.assert_cardinality(batch_count))


def to_features_and_label(n):
    x = tf.cast([n], tf.float32) / 10
    return x, x


path = tempfile.mkdtemp() + "/rows.tfrecord"
with tf.io.TFRecordWriter(path) as writer:
    for n in range(10):
        writer.write(str(n).encode())

steps = []
log = tf.keras.callbacks.LambdaCallback(on_train_batch_end=lambda step, logs: steps.append(step))

for rows in [
    tf.data.Dataset.from_generator(lambda: range(10), tf.int64, output_shapes=()),
    tf.data.TFRecordDataset(path).map(tf.strings.to_number),
    tf.data.Dataset.range(20).filter(lambda n: n < 10),
]:
    batches = declare_batches(rows.map(to_features_and_label).batch(4), row_count=10, batch_size=4)
    assert len(batches) == 3, "len() is not the number of batches"
    assert sum(1 for _ in batches) == 3, "a full pass did not give every batch"

    model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
    model.compile(loss="mse", optimizer="sgd")
    steps.clear()
    model.fit(batches, epochs=2, callbacks=[log], verbose=0)
    assert steps == [0, 1, 2, 0, 1, 2], "fit() did not train two full epochs"
