"""Reads text as people save and paste it."""

import io
import sys
from pathlib import Path

import chardet

from tfrepro.util.errors import BadInput

LIMIT = 50_000_000
# What editors and shells save. With more to choose from, a few accents are often misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "koi8-r", "gb18030", "cp932"),
)


def read_input(path: Path, remedy: str) -> str:
    """A file, or stdin for `-`, of at most 50 MB. `remedy` says how to make it smaller."""
    name = "the input" if str(path) == "-" else str(path)
    too_large = BadInput(f"{name} is over 50 MB", remedy)
    try:
        if str(path) == "-":
            raw = sys.stdin.buffer.read(LIMIT + 1)
        elif path.stat().st_size > LIMIT:
            raise too_large
        else:
            with path.open("rb") as file:
                raw = file.read(LIMIT + 1)
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}", "Check the path.") from None
    if len(raw) > LIMIT:
        raise too_large
    return decode(raw)


def decode(raw: bytes) -> str:
    """The text, with Unix line ends. A Python file's own `coding:` line is obeyed."""
    found = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)
    return io.TextIOWrapper(io.BytesIO(raw), found["encoding"] or "utf-8", "replace").read()


def read_text(path: Path) -> str:
    """One of the suite's own files. Raises `OSError`."""
    return decode(path.read_bytes())
