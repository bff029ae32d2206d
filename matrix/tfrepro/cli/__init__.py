"""The command line: parsing and printing only.

Each module holds a command, or a small family. It checks the flags, calls one operation from the
folders below, and prints what comes back. Errors become a message and an exit code here.
"""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterable
from typing import Annotated, NoReturn

import typer

from tfrepro.util import reporter
from tfrepro.util.errors import BadInput, CannotRun, Exit, TfreproError, remedy_for

# Each command's module. Only that of the command in use is loaded, so that quick ones stay quick.
COMMANDS = {
    "explain": "explain",
    "api": "api",
    "versions": "versions",
    "check": "check",
    "run": "run",
    "table": "table",
    "comment": "comment",
    "list": "listing",
    "site": "site",
    "bisect": "bisect",
    "reduce": "reduce",
    "triage": "triage",
    "new": "new",
    "sweep": "sweep",
    "bless": "maintain",
    "lock": "maintain",
    "merge": "maintain",
    "publish": "maintain",
    "index": "index",
    "doctor": "doctor",
    "clean": "clean",
    "ci": "ci",
    "action": "action",
}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tfrepro {version('tfrepro')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Does this TensorFlow failure happen on my install, and what really fixes it?"""


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = importlib.import_module(f"tfrepro.cli.{COMMANDS[name]}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(getattr(module, "list_" if name == "list" else name))
    return app


def main() -> NoReturn:
    # A large table or project is very many small objects, and none is garbage, even at the end.
    gc.set_threshold(0 if sys.argv[1:2] == ["check"] else 200_000, 100)  # 0 is never
    atexit.register(gc.freeze)
    # A cancelled CI job or a closed terminal gets the same clean stop as Ctrl-C.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # nohup
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        application(COMMANDS.keys() & sys.argv[1:2] or COMMANDS)(prog_name="tfrepro")
    except TfreproError as error:
        _fail(error)
    except BrokenPipeError:
        os._exit(Exit.OK)
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        _fail(BadInput(f"cannot use {error.filename}: {error.strerror}", "Choose another path."))
    except OSError as error:
        _fail(CannotRun(str(error), remedy_for(error)))
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    sys.exit(Exit.OK)


def _fail(error: TfreproError) -> NoReturn:
    reporter.error(error)
    sys.exit(error.exit_code)
