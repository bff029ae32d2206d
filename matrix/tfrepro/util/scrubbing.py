"""Takes secrets and private paths out of logs and messages. A script is never scrubbed."""

import contextlib
import getpass
import re
import socket
from functools import cache
from pathlib import Path

from tfrepro.util.text import printable

HIDDEN = "<hidden>"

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
    # An assignment, where it is a variable's or its value looks random: `PAD_TOKEN=0` is code.
    (re.compile(rf"({_SECRET_NAME}['\"]?=['\"]?)(?!-?\d{{1,6}}\b|[<\[])[^\s'\"&]+"), r"\1<token>"),
    (
        re.compile(rf"(?i)({_SECRET_NAME}['\"]? ?[=:] ?['\"]?)(?=[\w+/-]*\d)[\w+/=-]{{7,}}"),
        r"\1<token>",
    ),
]
_PATHS = [
    # A dump of the stack, or a converter's error, has the frames of the worker under the script's.
    (re.compile(r"(?<![\w>.:/])/[^\s\"':]*/tfrepro/(?:guest/|_)worker\.py"), "<tfrepro>"),
    (re.compile(r"(?<![\w>.:/])/[^\s\"':]*/(lib/python\d\.\d+/)"), r"<env>/\1"),
    (re.compile(r"(?<![\w>./])(?:/home/[^/\s\"']+|/Users/[^/\s\"']+|/root\b)"), "<home>"),
    (re.compile(r"(?i)\b[a-z]:\\+Users\\+[^\\\s\"']+"), "<home>"),
    (re.compile(r"(?<![\w>./])(?:/private)?/(?:tmp|var/tmp|var/folders)/[^/\s\"']+"), "<tmp>"),
]
_ABSOLUTE_PATH = re.compile(r"(?<![\w>.:/])/[^\s\"':]+")
_SECRET_VARIABLE = re.compile(
    r"(?i)TOKEN|SECRET|PASS|PWD|KEY|AUTH|CRED|COOKIE|SESSION|PRIVATE|PIN$"
)
_LIBRARY_SETTING = re.compile(r"(TF|KERAS|XLA|CUDA|AUTOGRAPH|OMP|MKL|ONEDNN|PROTOCOL_BUFFERS)_")
_SHORTEST_SECRET = 8


def shown_value(name: str, value: str) -> str:
    """A variable's value as results may hold it: only if it is short or a library's setting."""
    harmless = len(value) < _SHORTEST_SECRET or _LIBRARY_SETTING.match(name)
    hidden = not harmless or _SECRET_VARIABLE.search(name) or redact(value) != value
    return HIDDEN if hidden and value not in ("", "0", "1") else value


def redact(text: str) -> str:
    """`text` without credentials and tokens."""
    for pattern, replacement in _SECRETS:
        text = pattern.sub(replacement, text)
    return text


def scrub(text: str) -> str:
    """`text` fit to publish: printable, with no token, and no path that names a person or host."""
    text = redact(printable(text))
    folders, names = _this_machine()
    for pattern, replacement in _PATHS + folders:
        text = pattern.sub(replacement, text)
    # Outside a path, a user called `data` or `model` cannot be told from code.
    return _ABSOLUTE_PATH.sub(
        lambda path: "/".join(names.get(part, part) for part in path[0].split("/")), text
    )


@cache
def _this_machine() -> tuple[list[tuple[re.Pattern[str], str]], dict[str, str]]:
    host = socket.gethostname()
    names = {host: "<host>", host.partition(".")[0]: "<host>"}
    with contextlib.suppress(KeyError, OSError):  # a container's user may have no name
        names[getpass.getuser()] = "<user>"
    names.pop("", None)
    folders = [
        (re.compile(rf"(?<![\w>]){re.escape(str(path))}(?![\w-])"), mark)
        for path, mark in {Path.cwd(): "<cwd>", Path.home(): "<home>"}.items()
        if len(path.parts) > 1
    ]
    return folders, names
