"""`fit` should run every epoch when a later pass over the data is shorter than the first."""

import tensorflow as tf

batches = [([[1.0, 2.0]], [[1.0]])] * 4
dataset = tf.data.Dataset.from_generator(lambda: batches, (tf.float32,) * 2, ([1, 2], [1, 1]))
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mse")
steps = []


class ShrinkData(tf.keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        steps.append(0)

    def on_train_batch_end(self, batch, logs=None):
        steps[-1] += 1

    def on_epoch_end(self, epoch, logs=None):
        del batches[3:]  # Passes after the first have three batches, not four.


model.fit(dataset, epochs=3, callbacks=[ShrinkData()], verbose=0)

assert len(steps) == 3, f"training stopped after {len(steps)} of 3 epochs"
assert min(steps) >= 3, f"an epoch was cut short: the steps per epoch were {steps}"
