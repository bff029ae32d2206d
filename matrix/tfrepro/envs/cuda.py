"""This machine's NVIDIA driver, and the variables that lead TensorFlow to its CUDA libraries."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

from tfrepro.model.places import Place
from tfrepro.util import settings
from tfrepro.util.errors import CannotRun


def require(place: Place) -> None:
    remedy = "Use a Linux machine with an NVIDIA card and its driver, or --device cpu."
    if sys.platform != "linux":
        raise CannotRun("no usable GPU: TensorFlow's CUDA builds need Linux", remedy)
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise CannotRun("no usable GPU: the NVIDIA driver is not installed", remedy) from None


def identity() -> str:
    """What the result cache must tell GPUs apart by."""
    return os.environ.get("CUDA_VISIBLE_DEVICES", "")


def default_jobs() -> int:
    return 1


def variables(folder: Path, prefix: Path) -> tuple[dict[str, str], list[str]]:
    """For a virtualenv and its conda prefix: the variables, and the folders to add to PATH."""
    wheels = sorted(folder.glob("lib/python*/site-packages/nvidia/*"))
    libraries = [*(wheel / "lib" for wheel in wheels), prefix / "lib"]
    env = {
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)),
        "CUDA_CACHE_PATH": str(settings.cache_folder() / "downloads/cuda-kernels"),
    }
    tools = []
    if chosen := os.environ.get("CUDA_VISIBLE_DEVICES"):
        env["CUDA_VISIBLE_DEVICES"] = chosen
    for compiler in (wheel for wheel in wheels if (wheel / "nvvm").is_dir()):
        env["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={compiler}"
        tools.append(str(compiler / "bin"))
    if smi := shutil.which("nvidia-smi"):
        tools.append(str(Path(smi).parent))
    return env, tools
