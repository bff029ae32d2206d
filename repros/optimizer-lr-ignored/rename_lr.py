"""The same rate passed as `learning_rate` is used."""

import tensorflow as tf


def make_optimizer(optimizer_class, **options):
    if "lr" in options:
        options["learning_rate"] = options.pop("lr")
    return optimizer_class(**options)


optimizer = make_optimizer(tf.keras.optimizers.Adam, lr=0.5)

rate = float(optimizer.learning_rate.numpy())
assert rate == 0.5, f"lr was ignored: the learning rate is {rate:g}"
