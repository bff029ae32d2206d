"""What every benchmark uses: a timed command, and a row of the report."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
TFREPRO = [sys.executable, "-m", "tfrepro"]

Row = tuple[str, str, str, bool]
"""The measure, the figures, the target, and whether it was met."""


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float
    output: str


def timed(label: str, command: list[Any], env: dict[str, str], cwd: Path | None = None) -> Timed:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=env, cwd=cwd, stdout=out, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{label} failed, so there is nothing to compare:\n{errors.read()[-3000:]}")
        print(f"{seconds:7.2f} s  {label}", file=sys.stderr)
        out.seek(0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Timed(seconds, peak, out.read(2_000_000))


def caller_env(work: Path) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return env | {"PATH": path, "TFREPRO_CACHE": str(work / "cache"), "TFREPRO_CACHE_BUDGET": "10G"}
