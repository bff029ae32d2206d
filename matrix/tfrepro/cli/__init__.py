"""The command line. Each module holds one family of commands."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

import typer

from tfrepro.cli import ci, machine, maintain, run, triage, views
from tfrepro.cli.output import show_error
from tfrepro.envs.installers import DISK_REMEDY
from tfrepro.util.errors import BadInput, CannotRun, Exit, TfreproError

app = typer.Typer(
    help="Does this TensorFlow failure happen on my release, and what really fixes it?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    run.run,
    views.list_,
    views.table,
    views.site,
    views.comment,
    triage.explain,
    triage.bisect,
    triage.new,
    maintain.bless,
    maintain.lock,
    maintain.merge,
    maintain.publish,
    machine.doctor,
    machine.clean,
):
    app.command(_command.__name__.rstrip("_"))(_command)
app.add_typer(ci.app, name="ci")


def main() -> NoReturn:
    gc.set_threshold(200_000)  # a large table is very many small objects, and none is garbage
    # A cancelled CI job or a closed terminal gets the same clean stop as Ctrl-C.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # nohup
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        app(prog_name="tfrepro")
    except TfreproError as error:
        _fail(error)
    except BrokenPipeError:
        os._exit(Exit.OK)
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        _fail(BadInput(f"cannot use {error.filename}: {error.strerror}", "Choose another path."))
    except OSError as error:
        full = "space" in str(error) or "quota" in str(error)
        _fail(CannotRun(str(error), DISK_REMEDY if full else "Check the path and its permissions."))
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    sys.exit(Exit.OK)


def _fail(error: TfreproError) -> NoReturn:
    show_error(error)
    sys.exit(error.exit_code)
