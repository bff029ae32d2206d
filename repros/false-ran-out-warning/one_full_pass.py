"""One complete pass over a generator dataset should not warn that the input ran out."""

import io
import logging

import tensorflow as tf

log = io.StringIO()
logging.captureWarnings(True)
for logger in tf.get_logger(), logging.getLogger("py.warnings"):
    logger.addHandler(logging.StreamHandler(log))

batches = [([[1.0, 2.0]], [[1.0]])] * 3
dataset = tf.data.Dataset.from_generator(lambda: batches, (tf.float32,) * 2, ([1, 2], [1, 1]))
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mse")
steps = []
count_steps = tf.keras.callbacks.LambdaCallback(on_batch_end=lambda step, logs: steps.append(step))

model.fit(dataset, callbacks=[count_steps], verbose=0)

assert steps == [0, 1, 2], "fit did not train on every batch"
assert "ran out of data" not in log.getvalue(), "a complete pass warned that the input ran out"
