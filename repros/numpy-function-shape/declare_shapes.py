"""`fit` trains on the output of `tf.numpy_function` once its shapes are declared."""

import tensorflow as tf


def with_shapes(dataset, *shapes):
    return dataset.map(lambda *parts: tuple(map(tf.ensure_shape, parts, shapes)))


def load(x, y):
    return tuple(tf.numpy_function(lambda x, y: (x / 2, y), [x, y], [tf.float32, tf.float32]))


dataset = tf.data.Dataset.from_tensor_slices((tf.ones((4, 2)), tf.ones((4, 1)))).map(load)
inputs = tf.keras.Input(shape=(2,))
model = tf.keras.Model(inputs, tf.keras.layers.Dense(1, activation="sigmoid")(inputs))
model.compile("sgd", "binary_crossentropy", metrics=["accuracy"])

model.fit(with_shapes(dataset, [2], [1]).batch(2), verbose=0)

assert model.optimizer.iterations.numpy() == 2, "fit did not train on every batch"
