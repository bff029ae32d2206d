"""fit() needs no length: it trains on every batch of a generator dataset, in each epoch."""

import tensorflow as tf


def to_features_and_label(n):
    x = tf.cast([n], tf.float32) / 10
    return x, x


rows = tf.data.Dataset.from_generator(lambda: range(10), tf.int64, output_shapes=())
batches = rows.map(to_features_and_label).batch(4)

model = tf.keras.Sequential([tf.keras.Input(shape=(1,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse", optimizer="sgd")
steps = []
log = tf.keras.callbacks.LambdaCallback(on_train_batch_end=lambda step, logs: steps.append(step))
model.fit(batches, epochs=2, callbacks=[log], verbose=0)
assert steps == [0, 1, 2, 0, 1, 2], "fit() did not train two full epochs"
