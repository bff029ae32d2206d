"""Count the batches in one pass instead of calling len(), which works before 2.3 too."""

import tempfile

import tensorflow as tf


def count_batches(batches):
    """Return the length of a finite dataset by reading it to the end."""
    return sum(1 for _ in batches)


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
    batches = rows.map(to_features_and_label).batch(4)
    length = count_batches(batches)
    assert length == 3, "the count is not the number of batches"

    model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
    model.compile(loss="mse", optimizer="sgd")
    steps.clear()
    model.fit(batches.repeat(), steps_per_epoch=length, epochs=2, callbacks=[log], verbose=0)
    assert steps == [0, 1, 2, 0, 1, 2], "fit() did not train two full epochs"
