"""The host's side of the conversation with `worker.py`."""

import contextlib
import itertools
import json
import queue
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from tfrepro.envs.backends import Connection, Launcher
from tfrepro.model.observations import Network, Outcome, Result
from tfrepro.model.payloads import Payload
from tfrepro.util import processes
from tfrepro.util.errors import CannotRun
from tfrepro.util.text import abridge

_GRACE = 30  # seconds past a script's timeout after which its monitor is presumed stuck


@dataclass(frozen=True, kw_only=True)
class Request:
    id: int
    name: str
    source: str
    timeout: float
    memory: int
    """Bytes, or 0 where something else than the worker enforces the limit."""


@dataclass(frozen=True, kw_only=True)
class Event:
    """A line from the worker. `ready` describes the environment, and `done` a script's end."""

    event: Literal["ready", "idle", "done", "lost"]
    id: int = 0
    preloaded: bool = False
    python: str = ""
    platform: str = ""
    packages: dict[str, str] = field(default_factory=dict)
    network: Network = "host"
    outcome: Outcome = "not-run"
    type: str | None = None
    message: str = "the process that watched the script was killed, so its outcome is unknown"
    signal: int | None = None
    exit_code: int | None = None
    log: str = ""
    seconds: float = 0.0


_LOST = Event(event="lost")


class Worker:
    """A started worker. Several threads may run scripts on it at once."""

    def __init__(self, connection: Connection, limits_memory: bool) -> None:
        self._connection = connection
        self._limits_memory = limits_memory
        self._numbers = itertools.count(1)
        self._sending = threading.Lock()
        self._inboxes: dict[int, queue.SimpleQueue[Event]] = {0: queue.SimpleQueue()}
        self._ended = False
        threading.Thread(target=self._listen, daemon=True).start()
        self.ready = self._inboxes[0].get()
        """The worker's account of its Python, packages and network."""
        if self.ready.event != "ready":
            processes.check()
            raise CannotRun(
                f"the environment's Python did not start: {abridge(connection.errors(), 600)}",
                "Check the --env values and TFREPRO_MEMORY; `tfrepro clean` forces a rebuild.",
            )

    def run(
        self, payload: Payload, memory: int, on_idle: Callable[[], None] = lambda: None
    ) -> tuple[Result, float]:
        """The result, and the seconds that the script took."""
        number = next(self._numbers)
        inbox = self._inboxes[number] = queue.SimpleQueue()
        request = Request(
            id=number,
            name=f"{payload.name}.py",
            source=payload.source,
            timeout=payload.timeout,
            memory=0 if self._limits_memory else memory,
        )
        with self._sending, contextlib.suppress(OSError, ValueError):  # then the listener says so
            self._connection.send(json.dumps(asdict(request)).encode() + b"\n")
        if self._ended:
            inbox.put(_LOST)
        event = _LOST
        with contextlib.suppress(queue.Empty):
            patience = min(payload.timeout + _GRACE, threading.TIMEOUT_MAX)
            while (event := inbox.get(timeout=patience)).event == "idle":
                on_idle()
        del self._inboxes[number]
        if event.outcome == "not-run":
            processes.check()
        result = Result(
            outcome=event.outcome,
            type=event.type,
            message=event.message,
            signal=event.signal,
            exit_code=event.exit_code,
            log=event.log,
        )
        killed = event.event != "done" or result.signal == signal.SIGKILL
        if killed and self._connection.ran_out_of_memory():
            result = Result(outcome="out-of-memory", log=result.log)
        if result.outcome == "out-of-memory":
            limit = f"the limit is {memory >> 20} MiB; TFREPRO_MEMORY sets it"
            result = replace(result, message=limit)
        return result, event.seconds

    def _listen(self) -> None:
        pending = b""
        with contextlib.suppress(OSError, ValueError):
            for chunk in self._connection.receive():
                *lines, pending = (pending + chunk).split(b"\n")
                # Other lines are what a package's start-up hook printed.
                for line in (line for line in lines if line.startswith(b'{"event"')):
                    event = Event(**json.loads(line))
                    if inbox := self._inboxes.get(event.id):
                        inbox.put(event)
        self._ended = True
        for inbox in list(self._inboxes.values()):
            inbox.put(_LOST)


@contextlib.contextmanager
def start(launcher: Launcher, env: Mapping[str, str], preload: bool = False) -> Iterator[Worker]:
    processes.check()
    with (
        contextlib.closing(launcher.start(env, preload)) as connection,
        processes.on_stop(connection.hang_up),
    ):
        yield Worker(connection, launcher.limits_memory)
