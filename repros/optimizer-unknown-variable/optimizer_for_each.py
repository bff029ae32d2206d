"""Two layers each take a training step when each has its own optimizer."""

import tensorflow as tf


def train_new_layer(optimizer):
    layer = tf.keras.layers.Dense(1, use_bias=False, kernel_initializer="ones")
    with tf.GradientTape() as tape:
        loss = layer(tf.ones((1, 1)))
    (gradient,) = tape.gradient(loss, layer.trainable_weights)
    optimizer.apply_gradients([(gradient, layer.trainable_weights[0])])
    return layer.get_weights()[0].item()


optimizer = tf.keras.optimizers.Adam(0.1)
first = train_new_layer(optimizer)
second = train_new_layer(tf.keras.optimizers.Adam(0.1))

assert first < 0.95, "the first layer was not trained"
assert second < 0.95, "the second layer was not trained"
