"""This machine's NVIDIA card, and the variables that lead TensorFlow to its CUDA libraries."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tfrepro.model.places import Place
from tfrepro.util import processes, settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.settings import GIB
from tfrepro.util.text import one_line

VISIBLE = "CUDA_VISIBLE_DEVICES"
_CHOOSING = (VISIBLE, "CUDA_DEVICE_ORDER")
_REMEDY = "Use a Linux machine with an NVIDIA card and its driver, or --device cpu."
_PER_SCRIPT = 4 * GIB  # of the card and of the host; some scripts start a second TensorFlow
_MOST_JOBS = 8  # the most that have been seen to share a card with no change in any outcome


@dataclass(frozen=True)
class Card:
    """The card that TensorFlow calls GPU:0."""

    name: str
    capability: str
    memory: int
    driver: str

    def __str__(self) -> str:
        size = f"{self.memory / GIB:.0f} GiB, " if self.memory else ""
        return f"{self.name} (compute capability {self.capability}, {size}driver {self.driver})"


def hidden() -> CannotRun:
    return CannotRun(
        f"no usable GPU: {VISIBLE}={os.environ.get(VISIBLE)!r} names no card",
        "Unset it, or set it to a card that `nvidia-smi -L` lists.",
    )


def card() -> Card:
    """Raises `CannotRun` if the driver shows none."""
    if sys.platform != "linux":
        raise CannotRun("no usable GPU: TensorFlow's CUDA builds need Linux", _REMEDY)
    return _ask_the_driver(frozenset(os.environ.items()))


@cache
def _ask_the_driver(env: frozenset[tuple[str, str]]) -> Card:
    # In another process, because a broken driver can crash the one that loads it.
    script = processes.GUEST / "probes/card.py"
    finished = processes.run([sys.executable, "-I", "-S", script], dict(env))
    if not finished.returncode:
        return Card(**json.loads(finished.stdout.splitlines()[-1]))
    if VISIBLE in os.environ and "CUDA_ERROR_NO_DEVICE" in finished.stderr:
        raise hidden()
    why = one_line(finished.stderr, 300) or f"the driver crashed (status {finished.returncode})"
    raise CannotRun(f"no usable GPU: {why}", _REMEDY)


def require(place: Place) -> None:
    card()


def identity() -> str:
    """What the result cache must tell GPUs apart by."""
    return f"{card()} {_chosen()}"


def default_jobs() -> int:
    """As many scripts as the cores, the card's memory and the host's can take."""
    try:
        on_the_card = card().memory
    except CannotRun:  # said later, for each cell; or the card is on a remote engine
        return 1
    on_the_host = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    fitting = round(min(on_the_card, on_the_host) / _PER_SCRIPT)
    return max(1, min(fitting, settings.cores(), _MOST_JOBS))


def _chosen() -> dict[str, str]:
    """The caller's choice of cards. An empty value is one too: it hides them all."""
    return {name: os.environ[name] for name in _CHOOSING if name in os.environ}


def _driver_folders() -> list[Path]:
    """On Colab and GKE the driver is found through LD_LIBRARY_PATH alone."""
    folders = map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    return [folder.absolute() for folder in folders if os.path.exists(folder / "libcuda.so.1")]


def variables(folder: Path, prefix: Path) -> tuple[dict[str, str], list[str]]:
    """For a virtualenv and its conda prefix: the variables, and the folders to add to PATH."""
    wheels = sorted(folder.glob("lib/python*/site-packages/nvidia/*"))
    # The driver's folder comes last, because it may hold another CUDA's libraries too.
    libraries = [*(wheel / "lib" for wheel in wheels), prefix / "lib", *_driver_folders()]
    env = {
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)),
        "CUDA_CACHE_PATH": str(settings.cache_folder() / "downloads/cuda-kernels"),
        **_chosen(),
    }
    tools = []
    for compiler in (wheel for wheel in wheels if (wheel / "nvvm").is_dir()):
        env["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={compiler}"
        tools.append(str(compiler / "bin"))
    if smi := shutil.which("nvidia-smi"):
        tools.append(str(Path(smi).parent))
    return env, tools
