"""The host's side of the conversation with `worker.py`."""

import contextlib
import itertools
import json
import queue
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tfrepro.envs.backends import Connection, Sandbox
from tfrepro.model import Result
from tfrepro.util import processes
from tfrepro.util.errors import CannotRun
from tfrepro.util.text import abridge

Event = dict[str, Any]

_GRACE = 30  # seconds past a script's timeout after which its monitor is presumed stuck


@dataclass(frozen=True, kw_only=True)
class Script:
    name: str
    source: str
    timeout: float
    memory: int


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
        if self.ready["event"] != "ready":
            processes.check()
            raise CannotRun(
                f"the environment's Python did not start: {abridge(connection.errors(), 600)}",
                "Check the --env values and TFREPRO_MEMORY; `tfrepro clean` forces a rebuild.",
            )

    def run(
        self, script: Script, on_idle: Callable[[], None] = lambda: None
    ) -> tuple[Result, float]:
        """The result, and the seconds that the script took."""
        number = next(self._numbers)
        inbox = self._inboxes[number] = queue.SimpleQueue()
        request = {
            "id": number,
            "name": f"{script.name}.py",
            "source": script.source,
            "timeout": script.timeout,
            "memory": 0 if self._limits_memory else script.memory,
        }
        with self._sending, contextlib.suppress(OSError, ValueError):  # then the listener says so
            self._connection.send(json.dumps(request).encode() + b"\n")
        if self._ended:
            inbox.put({"event": "lost"})
        event: Event = {"event": "lost"}
        with contextlib.suppress(queue.Empty):
            patience = min(script.timeout + _GRACE, threading.TIMEOUT_MAX)
            while (event := inbox.get(timeout=patience))["event"] == "idle":
                on_idle()
        del self._inboxes[number]
        if event.get("outcome", "not-run") == "not-run":
            processes.check()
        lost = "the process that watched the script was killed, so its outcome is unknown"
        result = Result(
            outcome=event.get("outcome", "not-run"),
            type=event.get("type"),
            message=event.get("message", lost),
            signal=event.get("signal"),
            exit_code=event.get("exit_code"),
            log=event.get("log", ""),
        )
        killed = event["event"] != "done" or result.signal == signal.SIGKILL
        if killed and self._connection.ran_out_of_memory():
            result = Result(outcome="out-of-memory", log=result.log)
        if result.outcome == "out-of-memory":
            limit = f"the limit is {script.memory >> 20} MiB; TFREPRO_MEMORY sets it"
            result = replace(result, message=limit)
        return result, event.get("seconds", 0.0)

    def _listen(self) -> None:
        pending = b""
        with contextlib.suppress(OSError, ValueError):
            for chunk in self._connection.receive():
                *lines, pending = (pending + chunk).split(b"\n")
                # Other lines are what a package's start-up hook printed.
                for event in (json.loads(line) for line in lines if line.startswith(b'{"event"')):
                    if inbox := self._inboxes.get(event.get("id", 0)):
                        inbox.put(event)
        self._ended = True
        for inbox in list(self._inboxes.values()):
            inbox.put({"event": "lost"})


@contextlib.contextmanager
def start(sandbox: Sandbox, env: Mapping[str, str], preload: bool = False) -> Iterator[Worker]:
    processes.check()
    with (
        contextlib.closing(sandbox.start(env, preload)) as connection,
        processes.on_stop(connection.hang_up),
    ):
        yield Worker(connection, sandbox.limits_memory)
