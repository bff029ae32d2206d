"""An open place that runs payloads, forked or fresh. It stores nothing."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from tfrepro.envs import backends
from tfrepro.envs.backends import Launcher
from tfrepro.envs.locks import Lock
from tfrepro.model.observations import Environment, Mode, Network, Result
from tfrepro.model.payloads import Payload
from tfrepro.model.places import BackendName, Place
from tfrepro.results.suite import Suite
from tfrepro.run import gpu, workers
from tfrepro.util import reporter, settings
from tfrepro.util.errors import CannotRun


@dataclass(frozen=True)
class Execution:
    result: Result
    seconds: float
    environment: Environment
    mode: Mode
    network: Network


class Sandbox:
    """Several threads may run payloads in it at once."""

    def __init__(self, lock: Lock, launcher: Launcher, stack: contextlib.ExitStack) -> None:
        self.lock = lock
        self.card = ""
        self._launcher, self._stack = launcher, stack
        self._server: workers.Worker | None = None

    @property
    def can_fork(self) -> bool:
        return self._server is not None

    def probe(self, env: dict[str, str]) -> None:
        """Raise `CannotRun` unless a real operation runs on the GPU."""
        reporter.note(f"probing the GPU with {self.lock.place}")
        self.card = gpu.probe(self._launcher, env)

    def preload(self, env: dict[str, str] | None = None) -> None:
        """Import TensorFlow once, for later payloads to fork from, where that can be done."""
        if self._launcher.can_fork and self.lock.place.device == "cpu":
            with contextlib.suppress(CannotRun):
                server = self._stack.enter_context(workers.start(self._launcher, env or {}, True))
                self._server = server if server.ready.preloaded else None

    def run(
        self, payload: Payload, *, fork: bool = False, on_idle: Callable[[], None] = lambda: None
    ) -> Execution:
        """A fork has the variables that `preload` was given, and not the payload's own."""
        with contextlib.ExitStack() as stack:
            worker = (self._server if fork else None) or stack.enter_context(
                workers.start(self._launcher, dict(payload.env))
            )
            memory = settings.memory_limit(self.lock.place.device)
            result, seconds = worker.run(payload, memory, on_idle)
        ready = worker.ready
        environment = Environment(
            python=ready.python,
            platform=ready.platform,
            packages=ready.packages,
            lock=self.lock.id,
            gpu=self.card,
        )
        mode: Mode = "forked" if ready.preloaded else "fresh"
        return Execution(result, round(seconds, 2), environment, mode, ready.network)


class Sandboxes:
    """Opens places with one backend."""

    def __init__(self, suite: Suite, backend: BackendName) -> None:
        self.backend = backends.create(backend, suite.file)
        self._locks = suite.locks

    def lock(self, place: Place, packages: tuple[str, ...] = ()) -> Lock:
        """What the place installs, with a script's own packages. It builds nothing."""
        self.backend.require(place)
        pins = tuple(dict.fromkeys(packages + place.pins))
        return self._locks.get(replace(place, pins=pins, platform=self.backend.platform))

    @contextlib.contextmanager
    def open(self, lock: Lock) -> Iterator[Sandbox]:
        with contextlib.ExitStack() as stack:
            yield Sandbox(lock, stack.enter_context(self.backend.open(lock)), stack)
