"""Loads the libraries named in TFREPRO_LIBRARIES as TensorFlow would. Needs no GPU."""

import ctypes
import os

import tensorflow as tf

assert tf.test.is_built_with_cuda(), "this TensorFlow was built without CUDA"
for name in os.environ["TFREPRO_LIBRARIES"].split():
    try:
        ctypes.CDLL(name)
        print(f"library: {name} loads")
    except OSError as error:
        print(f"library: {name} fails: {error}")
