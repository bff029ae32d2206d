"""`predict` returns in a worker that was forked before the parent ran anything."""

import multiprocessing

import numpy as np
import tensorflow as tf


def start_workers_first(workers):
    """Call this before the first TensorFlow op, model or dataset."""
    return multiprocessing.get_context("fork").Pool(workers)


def predict(who):
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, use_bias=False, input_shape=(2,))])
    model.set_weights([np.ones((2, 1))])
    print(f"the {who} is calling predict", flush=True)
    return model.predict(np.ones((1, 2), "float32"), verbose=0).tolist()


if __name__ == "__main__":
    with start_workers_first(1) as pool:
        predict("parent")
        result = pool.apply(predict, ["worker"])
    assert result == [[2.0]], f"wrong prediction: {result}"
