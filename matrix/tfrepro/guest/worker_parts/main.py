"""Takes each of the worker's processes to its job."""

from __future__ import annotations

import os

from .monitor import monitor
from .script import run_script
from .server import serve
from .streams import Message, send


def main(config: Message) -> None:
    request, events = serve(config)
    try:
        report = monitor(request, events)
    except OSError as error:
        reason = f"the script could not be started: {error}"
        send(
            events, {"event": "done", "id": request["id"], "outcome": "not-run", "message": reason}
        )
        os._exit(0)
    run_script(request, report)
