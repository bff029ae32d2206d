"""Loads the libraries named in TFREPRO_LIBRARIES, and tries XLA's compiler. Needs no GPU."""

import ctypes
import glob
import os
import subprocess

import tensorflow as tf

KERNEL = ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n"

assert tf.test.is_built_with_cuda(), "this TensorFlow was built without CUDA"
for name in os.environ["TFREPRO_LIBRARIES"].split():
    try:
        ctypes.CDLL(name)
        print(f"library: {name} loads")
    except OSError as error:
        print(f"library: {name} fails: {error}")

if not tf.__version__.startswith("2.0."):  # whose functions cannot ask for XLA
    toolkit = os.environ.get("XLA_FLAGS", "").partition("--xla_gpu_cuda_data_dir=")[2]
    found = toolkit and glob.glob(glob.escape(toolkit) + "/nvvm/libdevice/libdevice*.bc")
    print("library: libdevice " + ("loads" if found else "fails: it is not where XLA looks"))
    with open("kernel.ptx", "w") as file:
        file.write(KERNEL)
    try:
        subprocess.run(["ptxas", "--gpu-name=sm_75", "kernel.ptx", "-o", "kernel.bin"], check=True)
        print("library: ptxas loads")
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"library: ptxas fails: {error}")
