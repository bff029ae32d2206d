"""`predict` should return in a forked worker after the parent has predicted."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import tensorflow as tf


def predict(who):
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, use_bias=False, input_shape=(2,))])
    model.set_weights([np.ones((2, 1))])
    print(f"the {who} is calling predict", flush=True)
    return model.predict(np.ones((1, 2), "float32"), verbose=0).tolist()


if __name__ == "__main__":
    predict("parent")
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        result = pool.submit(predict, "worker").result()
    assert result == [[2.0]], f"wrong prediction: {result}"
