"""`tfrepro explain`."""

import json as json_
import os
import re
import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.explain import operation, wording
from tfrepro.explain.index import Knowledge
from tfrepro.model.places import Device
from tfrepro.results.advice import Reader
from tfrepro.util import decoding
from tfrepro.util.errors import BadInput, Exit

_FROM_THE_TEXT = "Default: the one that the text names."
_FILE_NAME = re.compile(r"\S+|(?:(?!: )[^\n])*\.(?:txt|log|md|out|err|json|ipynb|py)")


def explain(
    file: Annotated[
        str,
        Argument(metavar="FILE_OR_TEXT", help="A log or report, - for stdin, or a quoted error."),
    ],
    tf: Annotated[str | None, Option("--tf", metavar="RELEASE", help=_FROM_THE_TEXT)] = None,
    keras: Annotated[str | None, Option("--keras", metavar="VERSION", help=_FROM_THE_TEXT)] = None,
    installed: Annotated[
        str | None,
        Option("--installed", metavar="PYTHON", help="Take both versions from this interpreter."),
    ] = None,
    device: Annotated[
        Device | None, Option(help="Default: the one that shows the symptom.")
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Every fix and cause, the measured ranges and the threads.")
    ] = False,
    results: opt.Results = None,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Say which failure an error is, and what works on your install."""
    if installed and (tf or keras):
        raise BadInput("--installed has its own TensorFlow and Keras", "Drop --tf and --keras.")
    known = Knowledge(opt.open_suite(suite), results)
    given = Reader(
        tensorflow=known.release(tf) if tf else None,
        keras=known.suite.one_keras(keras) if keras else None,
        device=device,
        installed=installed or "",
    )
    explained = operation.explain(known, _text(file), given)
    if json:
        print(json_.dumps(wording.document(explained)))
    else:
        source = shlex.quote(file) if os.path.isfile(file) else "FILE"
        output.say(wording.text(explained, source, full=full))
    raise typer.Exit(Exit.OK if explained.answered else Exit.DIFFERS)


def _text(argument: str) -> str:
    """Words that name no file are the error itself. A mistyped file's name is not taken for one."""
    if re.fullmatch(r"https?://\S+", argument):
        raise BadInput("explain does not use the network", "Save the page's text, and give that.")
    is_file = os.path.exists(argument) or _FILE_NAME.fullmatch(argument)
    text = argument
    if is_file:
        raw = decoding.read_bytes(Path(argument), "Keep the end, as with `tail -c 1M`.")
        # Detecting an encoding takes a quarter of an answer's time, and most logs are UTF-8.
        text = raw.decode("utf-8-sig", "replace")
        text = decoding.decode(raw) if "\ufffd" in text or "\0" in text else text
    if not text.strip():
        name = argument if is_file and argument != "-" else "the input"
        raise BadInput(f"{name} is empty", "Give the error or the log as text.")
    return text
