"""`fit` should train on a dataset whose elements come from `tf.numpy_function`."""

import tensorflow as tf


def load(x, y):
    return tuple(tf.numpy_function(lambda x, y: (x / 2, y), [x, y], [tf.float32, tf.float32]))


dataset = tf.data.Dataset.from_tensor_slices((tf.ones((4, 2)), tf.ones((4, 1)))).map(load)
inputs = tf.keras.Input(shape=(2,))
model = tf.keras.Model(inputs, tf.keras.layers.Dense(1, activation="sigmoid")(inputs))
model.compile("sgd", "binary_crossentropy", metrics=["accuracy"])

model.fit(dataset.batch(2), verbose=0)

assert model.optimizer.iterations.numpy() == 2, "fit did not train on every batch"
