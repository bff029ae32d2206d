"""len() of the dataset that Ray's to_tf() returns should be its number of batches."""

import os

import ray

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
ray.init(address="local", num_cpus=1, include_dashboard=False, object_store_memory=100 * 2**20)

rows = ray.data.from_items([{"x": 1.0, "y": 1.0}] * 10)
batches = rows.to_tf(feature_columns="x", label_columns="y", batch_size=4)

assert len(batches) == 3, "len() is not the number of batches"
