"""Scripts in virtualenvs on this machine."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from tfrepro.envs import cache, cuda, installers, interpreters, locks
from tfrepro.envs.backends import script_variables
from tfrepro.envs.locks import Lock
from tfrepro.model.places import Device, Place
from tfrepro.util import processes, reporter
from tfrepro.util.errors import CannotRun
from tfrepro.util.settings import GIB
from tfrepro.util.text import one_line


class VenvBackend:
    def identity(self, device: Device) -> str:
        return cuda.identity() if device == "gpu" else ""

    @property
    def platform(self) -> str:
        return locks.host_platform()

    def require(self, place: Place) -> None:
        if not hasattr(os, "fork"):
            raise CannotRun("virtualenvs need Linux or macOS", "Run tfrepro in WSL.")
        if place.device == "gpu":
            cuda.require(place)

    @contextlib.contextmanager
    def open(self, lock: Lock) -> Iterator["Venv"]:
        with interpreters.prefix(lock.python, lock.conda) as prefix:
            entry = cache.entry(
                "envs",
                f"{lock.name}-{lock.id}",
                size=(8 if lock.place.device == "gpu" else 2) * GIB,
                install=lambda folder: self._install(lock, prefix, folder),
                finish=lambda folder: _warm_up(lock, Venv(folder, prefix, lock.place.device)),
            )
            with entry as folder:
                yield Venv(folder, prefix, lock.place.device)

    def _install(self, lock: Lock, prefix: Path, folder: Path) -> None:
        reporter.note(f"installing {lock.place} on Python {lock.python}")
        doing = f"install TensorFlow {lock.place}"
        installers.uv(doing, "venv", "--no-project", "--python", prefix / "bin/python", folder)
        pins = folder / "lock.txt"
        pins.write_text(lock.text, encoding="utf-8")
        sync = ["pip", "sync", "--require-hashes", f"--python={folder}/bin/python", str(pins)]
        if lock.as_of:
            # The date keeps the build tools of source packages in their era too.
            with contextlib.suppress(installers.NoUploadTimes):
                installers.uv(doing, *sync, f"--exclude-newer={lock.as_of}")
                return
        installers.uv(doing, *sync)


def _warm_up(lock: Lock, venv: "Venv") -> None:
    """Compile the bytecode that scripts will need, and prove that a plain release imports."""
    extras = [Requirement(text).name for text in lock.place.pins]
    with tempfile.TemporaryDirectory(prefix="tfrepro-") as home:
        finished = processes.run(
            [venv.python, processes.GUEST / "probes/warm_up.py", *extras],
            {**venv.variables(), "HOME": home, "CUDA_VISIBLE_DEVICES": "-1"},
            cwd=Path(home),
        )
    # With other packages, a failing import may be the very thing that a script shows.
    if finished.returncode and lock.place.is_release_day:
        last = one_line(finished.stderr.strip().rpartition("\n")[2], 400)
        raise CannotRun(
            f"TensorFlow {lock.place} does not import (status {finished.returncode}): {last}",
            "If its dependencies are at fault, add a rule for it to matrix/matrix.toml.",
        )


@dataclass(frozen=True)
class Venv:
    folder: Path
    prefix: Path
    device: Device
    can_fork = True
    limits_memory = False

    @property
    def python(self) -> Path:
        return self.folder / "bin/python"

    def variables(self) -> dict[str, str]:
        # The environment's own tools come first: the TFLite converter of 2.1 runs one.
        path = [str(self.folder / "bin"), "/usr/local/bin", "/usr/bin", "/bin"]
        env = script_variables(self.device)
        if self.device == "gpu":
            variables, tools = cuda.variables(self.folder, self.prefix)
            env, path = env | variables, path + tools
        return {**env, "PATH": os.pathsep.join(path)}

    def start(self, env: Mapping[str, str], preload: bool) -> "Pipes":
        config = json.dumps({"isolate": True, "preload": preload})
        command = [str(self.python), str(processes.GUEST / "worker.py"), config]
        return Pipes(command, {**self.variables(), **env})


class Pipes:
    """A worker in a session of its own, so that it survives to clean up after any signal."""

    def __init__(self, command: list[str], env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=env,
            start_new_session=True,
            bufsize=0,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self._stderr = self._process.stderr

    def send(self, data: bytes) -> None:
        while data:
            data = data[self._stdin.write(data) :]

    def receive(self) -> Iterator[bytes]:
        with self._stdout:
            yield from iter(lambda: self._stdout.read(1 << 20), b"")

    def hang_up(self) -> None:
        self._stdin.close()

    def close(self) -> None:
        self.hang_up()
        try:
            self._process.wait(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._stderr.close()

    def errors(self) -> str:
        return self._stderr.read().decode(errors="replace").strip()

    def ran_out_of_memory(self) -> bool:
        return False  # the worker's own limit comes first, and it reports that itself
