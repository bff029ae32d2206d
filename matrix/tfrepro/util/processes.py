"""Child processes that end with the run, and the switch that ends them on Ctrl-C."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

GUEST = Path(__file__).parents[1] / "guest"

_stopping = threading.Event()
_on_stop: dict[object, Callable[[], object]] = {}


class Stopped(BaseException):
    """Unwinds a worker thread once the run has been told to stop."""


def check() -> None:
    if _stopping.is_set():
        raise Stopped


@contextlib.contextmanager
def on_stop(action: Callable[[], object]) -> Iterator[None]:
    """Have `stop` call `action` from its own thread, to unblock the body."""
    token = object()
    _on_stop[token] = action
    try:
        check()
        yield
    finally:
        del _on_stop[token]


def stop() -> None:
    _stopping.set()
    for action in list(_on_stop.values()):
        with contextlib.suppress(Exception):
            action()


def resume() -> None:
    _stopping.clear()


def run(
    command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a tool to its end with exactly the variables `env`, capturing its output."""
    reading, writing = os.pipe()
    tethered = [sys.executable, "-I", "-S", GUEST / "tether.py", *command]
    with open(reading, "rb") as stdin, open(writing, "wb", 0) as lifeline, on_stop(lifeline.close):
        # The tether keeps this process's variables, without which a relocated Python cannot start.
        tether = subprocess.Popen(
            tethered,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            cwd=cwd,
            start_new_session=True,
        )
        stdin.close()
        with contextlib.suppress(OSError, ValueError):  # it has ended, or the run was stopped
            lifeline.write(json.dumps(dict(env)).encode() + b"\n")
        out, err = tether.communicate()
    check()
    return subprocess.CompletedProcess(command, tether.returncode, out, err)
