"""The options that give a script its files and arguments."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

Files = Annotated[
    list[Path] | None,
    Option("--files", metavar="PATH", help="A file or folder to put beside the script."),
]


def split(words: Sequence[str] | None) -> tuple[list[str], tuple[str, ...]]:
    """A command's positional words as its targets, and the script's arguments after `--`."""
    words = list(words or [])
    # The parser drops the `--` itself. With no target before it, it only ends the options.
    count = len(sys.argv) - sys.argv.index("--") - 1 if "--" in sys.argv else 0
    if not 0 < count < len(words):
        return words, ()
    return words[:-count], tuple(words[-count:])
