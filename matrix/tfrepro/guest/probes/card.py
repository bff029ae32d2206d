"""Prints the first visible card as JSON, or exits with the reason why there is none.

It asks the driver and not nvidia-smi, which ignores CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER.
"""

import ctypes
import json
import re
import sys
from ctypes import byref
from pathlib import Path

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76

try:
    driver = ctypes.CDLL("libcuda.so.1")
except OSError:
    sys.exit("the NVIDIA driver is not installed")


def call(function: str, *arguments: object) -> None:
    status = getattr(driver, function)(*arguments)
    if status:
        error = ctypes.c_char_p()
        driver.cuGetErrorName(status, byref(error))
        sys.exit(f"the driver's {function} gave {error.value.decode() if error.value else status}")


def number(function: str, *arguments: object) -> int:
    value = ctypes.c_int()
    call(function, byref(value), *arguments)
    return value.value


call("cuInit", 0)
device = number("cuDeviceGet", 0)
name, memory = ctypes.create_string_buffer(256), ctypes.c_size_t()
call("cuDeviceGetName", name, len(name), device)
call("cuDeviceTotalMem_v2", byref(memory), device)
major = number("cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
minor = number("cuDeviceGetAttribute", CAPABILITY_MINOR, device)
cuda = number("cuDriverGetVersion")
# The library's real name ends in the driver's version, except under WSL.
named = re.search(rb"libcuda\.so\.(\d{3}[\d.]*)", Path("/proc/self/maps").read_bytes())
card = {
    "name": name.value.decode(errors="replace"),
    "capability": f"{major}.{minor}",
    "memory": memory.value,
    "driver": named.group(1).decode() if named else f"for CUDA {cuda // 1000}.{cuda % 1000 // 10}",
}
print(json.dumps(card))
