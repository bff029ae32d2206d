"""Text from scripts and logs: made comparable, printable and fit to publish."""

import contextlib
import getpass
import re
import socket
from functools import cache
from pathlib import Path

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])|\x9b[0-?]*[@-~]"
)
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_SECRET_NAME = "(?:TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY|ACCESS_KEY)"
_SECRETS = [
    (re.compile(r"(?<=://)[^/\s@]+@"), "<credentials>@"),
    (
        re.compile(
            r"\b(?:gh[pousr]_\w{16,}|github_pat_\w{16,}|hf_[A-Za-z0-9]{20,}|pypi-[\w-]{30,}"
            r"|A[KS]IA[0-9A-Z]{16}|xox[abprs]-[\w-]{10,}|sk-[\w-]{20,}|eyJ[\w-]+\.[\w-]+\.[\w-]+)"
        ),
        "<token>",
    ),
    (re.compile(r"(?i)\b(bearer )[\w.~+/=-]{12,}"), r"\1<token>"),
    # An assignment, where it is a variable's or its value looks random: `oov_token="?"` is code.
    (re.compile(rf"({_SECRET_NAME}['\"]?=['\"]?)[^\s'\"&]+"), r"\1<token>"),
    (
        re.compile(rf"(?i)({_SECRET_NAME}['\"]? ?[=:] ?['\"]?)(?=[\w+/-]*\d)[\w+/=-]{{7,}}"),
        r"\1<token>",
    ),
]
_PATHS = [
    (re.compile(r"(?<![\w>.:/])/[^\s\"':]*/(lib/python\d\.\d+/)"), r"<env>/\1"),
    (re.compile(r"(?<![\w>./])(?:/home/[^/\s\"']+|/Users/[^/\s\"']+|/root\b)"), "<home>"),
    (re.compile(r"(?i)\b[a-z]:\\+Users\\+[^\\\s\"']+"), "<home>"),
    (re.compile(r"(?<![\w>./])(?:/private)?/(?:tmp|var/tmp|var/folders)/[^/\s\"']+"), "<tmp>"),
]
# Account and host names that are also ordinary words of a log ("2 root error(s) found").
_COMMON_NAMES = {"root", "user", "runner", "test", "admin", "localhost", "tensorflow", "keras"}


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


def redact(text: str) -> str:
    """`text` without credentials and tokens."""
    for pattern, replacement in _SECRETS:
        text = pattern.sub(replacement, text)
    return text


def scrub(text: str) -> str:
    """`text` fit to publish: printable, with no token, local path, user name or host name."""
    text = redact(printable(text))
    for pattern, replacement in _PATHS + _this_machine():
        text = pattern.sub(replacement, text)
    return text


@cache
def _this_machine() -> list[tuple[re.Pattern[str], str]]:
    host = socket.gethostname()
    names = {host: "<host>", host.partition(".")[0]: "<host>"}
    with contextlib.suppress(KeyError, OSError):  # a container's user may have no name
        names[getpass.getuser()] = "<user>"
    places = {Path.cwd(): "<cwd>", Path.home(): "<home>"}
    return [
        (re.compile(rf"(?<![\w>]){re.escape(str(path))}(?![\w-])"), mark)
        for path, mark in places.items()
        if len(path.parts) > 1
    ] + [
        (re.compile(rf"(?<![\w<]){re.escape(name)}(?![\w>])"), mark)
        for name, mark in names.items()
        if len(name) > 1 and name.lower() not in _COMMON_NAMES
    ]
