"""The thread's fix: declaring Ray's count of rows should give to_tf()'s dataset its length."""

import os

import ray
import tensorflow as tf

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
ray.init(address="local", num_cpus=1, include_dashboard=False, object_store_memory=100 * 2**20)

rows = ray.data.from_items([{"x": 1.0, "y": 1.0}] * 10)
batches = rows.to_tf(feature_columns="x", label_columns="y", batch_size=4)
# Ten rows make three batches, and the cardinality of a batched dataset counts batches.
batches = batches.apply(tf.data.experimental.assert_cardinality(rows.count()))

assert sum(1 for _ in batches) == 3, "a full pass did not give every batch"
assert len(batches) == 3, "len() is not the number of batches"
