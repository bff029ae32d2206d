"""Declare the number of batches, worked out from Ray's count of rows, and len() works."""

import os

import ray
import tensorflow as tf


def declare_batches(batches, row_count, batch_size):
    """Give a batched dataset its length: the number of batches, counting the last, short one."""
    batch_count = (row_count + batch_size - 1) // batch_size
    return batches.apply(tf.data.experimental.assert_cardinality(batch_count))


os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
ray.init(address="local", num_cpus=1, include_dashboard=False, object_store_memory=100 * 2**20)

rows = ray.data.from_items([{"x": 1.0, "y": 1.0}] * 10)
batches = rows.to_tf(feature_columns="x", label_columns="y", batch_size=4)
batches = declare_batches(batches, row_count=rows.count(), batch_size=4)
assert len(batches) == 3, "len() is not the number of batches"
assert sum(1 for _ in batches) == 3, "a full pass did not give every batch"

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
steps = []
log = tf.keras.callbacks.LambdaCallback(on_train_batch_end=lambda step, logs: steps.append(step))
model.fit(batches, epochs=2, callbacks=[log], verbose=0)
assert steps == [0, 1, 2, 0, 1, 2], "fit() did not train two full epochs"
