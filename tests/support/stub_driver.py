"""A libcuda.so.1 that describes made-up cards. It tests the harness, and can run nothing."""

import shutil
import subprocess

import pytest

# STUB_CARDS has a compute capability for each card, as in "7.5 9.0".
SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static const char *cards(void) { return getenv("STUB_CARDS") ?: "9.0"; }
static int chosen(void) { return atoi(getenv("CUDA_VISIBLE_DEVICES") ?: "0"); }
int cuInit(unsigned flags) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  if (!strcmp(cards(), "crash")) abort();
  if (!strcmp(cards(), "mismatch")) return 803;
  return (visible && !*visible) || chosen() < 0 || chosen() * 4 >= strlen(cards()) ? 100 : 0;
}
int cuGetErrorName(int status, const char **name) {
  *name = status == 100 ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH";
  return 0;
}
int cuDeviceGet(int *device, int ordinal) { *device = chosen(); return 0; }
int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Stub %.3s", cards() + device * 4);
  return 0;
}
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 16UL << 30; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = cards()[device * 4 + (attribute == 75 ? 0 : 2)] - '0';
  return 0;
}
int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
"""


def compile_c(source, output, *flags):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    output.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-xc", "-", "-o", output, *flags], input=source.encode(), check=True)
    return output


def build(folder, version="550.1"):
    library = compile_c(SOURCE, folder / f"libcuda.so.{version}", "-shared", "-fPIC")
    (folder / "libcuda.so.1").symlink_to(library.name)
    return folder
