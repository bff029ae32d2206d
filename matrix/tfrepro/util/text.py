"""Text from scripts and logs: made comparable, printable and short."""

import hashlib
import re

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])|\x9b[0-?]*[@-~]"
)
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """`text` without escape sequences and control characters, except newlines and tabs."""
    text = _ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub("", text)


def normalise(message: str) -> str:
    """The form that symptoms are searched in: printable, with single spaces for all white space."""
    return " ".join(printable(message).split())


def abridge(text: str, limit: int) -> str:
    """About `limit` characters of `text`: its head and its tail."""
    if len(text) <= limit:
        return text
    head, tail = limit // 3, limit - limit // 3
    return f"{text[:head]}\n[... {len(text) - limit} characters left out ...]\n{text[-tail:]}"


def one_line(text: str, limit: int) -> str:
    line = normalise(text)
    return line if len(line) <= limit else line[: limit - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def digest(*parts: object) -> str:
    """A short, stable hash of plain values. For one string it starts that string's SHA-256."""
    text = "\0".join(map(str, parts))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
