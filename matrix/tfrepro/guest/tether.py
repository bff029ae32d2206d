"""Runs a command and kills its process group when stdin closes. Executed, never imported.

The first line of stdin has the command's variables, as JSON: they may hold secrets, which
arguments would show to everyone. stdin closes however the parent ends, `kill -9` included, so no
installer outlives a run.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading


def main() -> None:
    env = json.loads(sys.stdin.buffer.readline())
    try:
        child = subprocess.Popen(
            sys.argv[1:], stdin=subprocess.DEVNULL, env=env, start_new_session=True
        )
    except OSError as error:
        sys.exit(f"{sys.argv[1]} could not be started: {error.strerror}")

    def watch() -> None:
        os.read(0, 1)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    status = child.wait()
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
