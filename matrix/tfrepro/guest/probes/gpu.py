"""Runs real operations on the GPU, with no fallback to the CPU, and prints the card and driver."""

import inspect
import math
import re
import subprocess

import tensorflow as tf
from tensorflow.python.client import device_lib

assert tf.config.experimental.list_physical_devices("GPU"), "TensorFlow sees no GPU"
tf.config.set_soft_device_placement(False)
with tf.device("/GPU:0"):
    product = tf.matmul(tf.ones((2, 3)), tf.ones((3, 2)))  # cuBLAS
    image = tf.nn.conv2d(tf.ones((1, 3, 3, 1)), tf.ones((3, 3, 1, 1)), 1, "VALID")  # cuDNN
assert "GPU" in product.device and "GPU" in image.device, "the operations ran on " + product.device
assert (product.numpy() == 3).all() and (image.numpy() == 9).all(), "the GPU gave a wrong result"

# XLA needs ptxas, and its sine needs libdevice. 2.0 cannot ask for XLA in a function.
accepted = inspect.signature(tf.function).parameters
for option in [name for name in ("jit_compile", "experimental_compile") if name in accepted][:1]:
    with tf.device("/GPU:0"):
        sine = tf.function(lambda x: tf.sin(x) * 2, **{option: True})(product)
    assert "GPU" in sine.device, "XLA ran on " + sine.device
    assert abs(sine.numpy() - 2 * math.sin(3)).max() < 1e-3, "XLA gave a wrong result"

card = next(d for d in device_lib.list_local_devices() if d.device_type == "GPU")
name = re.search(r"name: ([^,]+)", card.physical_device_desc)
query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
try:
    driver = subprocess.check_output(query).decode().split()[0]
except (OSError, subprocess.CalledProcessError, IndexError):
    driver = "unknown"
print(f"gpu: {name.group(1) if name else card.name}, driver {driver}")
