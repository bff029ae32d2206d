"""The script's own process: runs the source as `__main__`, and reports its exception."""

from __future__ import annotations

import ast
import atexit
import contextlib
import faulthandler
import gc
import json
import os
import platform
import signal
import sys
import threading
import types
from typing import NoReturn

from .streams import Capped, Message, send, write_all


def exit_is_the_last_step(error: SystemExit, path: str, source: str) -> bool:
    """True for a closing `sys.exit(main())`; false for an exit that may have skipped a check."""
    lines, entry = [], error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == path:
            lines.append(entry.tb_lineno)
        entry = entry.tb_next
    last = ast.parse(source).body[-1]
    if isinstance(last, ast.If) and "__main__" in ast.dump(last.test):
        last = last.body[-1]
    return isinstance(last, (ast.Expr, ast.Raise)) and len(lines) == 1 and lines[0] >= last.lineno


def run_script(request: Message, report: int) -> NoReturn:
    path, pid = os.path.abspath(request["name"]), os.getpid()
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed()  # forks must not share one random stream
    try:
        code = compile(request["source"], path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        reason = f"Python {platform.python_version()} cannot parse the script: {error}"
        send(report, {"outcome": "not-run", "message": reason})
        os._exit(1)
    module = types.ModuleType("__main__")
    module.__file__ = path
    sys.modules["__worker__"], sys.modules["__main__"] = sys.modules["__main__"], module
    sys.argv = [path, *request["arguments"]]
    sys.path.insert(0, os.path.dirname(path))
    # The script may change any module, so hold on to what the report needs.
    dumps, getpid, leave = json.dumps, os.getpid, os._exit
    status = 0
    result: Message = {"outcome": "ok"}
    try:
        exec(code, module.__dict__)
    except SystemExit as error:
        status = error.code if isinstance(error.code, int) else int(error.code is not None)
        if not isinstance(error.code, (int, type(None))):
            print(error.code, file=sys.stderr)
        if status or not exit_is_the_last_step(error, path, request["source"]):
            result = {}
    except BaseException as error:
        status, message = 1, Capped()
        with contextlib.suppress(Exception):
            message.add(str(error).encode(errors="replace"))
        result = {"outcome": "exception", "type": type(error).__name__, "message": message.text()}
        frames = error.__traceback__.tb_next if error.__traceback__ else None
        sys.__excepthook__(type(error), error.with_traceback(frames), frames)
    if result and getpid() == pid:  # a fork of the script may get here too
        write_all(report, dumps(result).encode())
    if not request["preloaded"]:
        raise SystemExit(status)
    # What an exit does, less the slow teardown of TensorFlow's modules.
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    module.__dict__.clear()  # runs the destructors of the script's own objects
    gc.collect()
    leave(status)
