"""Undoes what terminals, notebooks, log collectors and Markdown do to a pasted error."""

import html
import re
from dataclasses import dataclass

from tfrepro.model.places import version_key
from tfrepro.util.text import normalise, printable

_LARGE = 300_000
_AROUND = 3000
_SIGNS = ("error", "exception", "warn", "invalid", "traceback", "version")
_PREFIX = re.compile(
    r"""(?mx)^(?:[ \t]*(?:
        >+                                          # a Markdown quote
      | \[?\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?\]?:?(?:[ ]std(?:out|err)[ ][FP])?
      | [A-Z][a-z]{2}[ ]+\d+[ ][\d:]{8}[ ]\S+[ ]\S+:  # syslog
      | [\w.-]+[ ]+\|(?=[ ]|$)                      # docker compose
      | \([\w .:-]*pid=\d+[^)\n]*\)                 # Ray
      | \[[\w .:/-]{1,40}\]:?(?=[ ]|$)              # [rank0]:  [INFO]
      | \#\d+[ ]\d+\.\d+                            # docker build
      | (?:E|INFO|ERROR)(?=[ \t]|$)                 # pytest, log levels
    )[ ]?)+"""
)
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
    | dict.fromkeys("\u00a0\u202f", " ")
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff\u00ad", "")
)
_RELEASE = re.compile(
    r"""(?ix)(?<![\w/.-])(?:tensorflow(?:[-_](?:cpu|gpu|macos|intel))?(?:\[[\w-]+\])?|tf)
    (?:\.__version__|[ _]version)?(?:[ ]?\([^)\n]{0,40}\))?(?:[ ]is)?[\s:=*`'"|-]{0,12}
    (?:v[\d.]+(?:-rc\d)?-\d+-g[0-9a-f]+['",\s]+)?   # the git version, before the real one
    v?(2\.\d+(?:\.\d+)?(?:[-.]?(?:rc|dev|post)\d+)?)(?!\w|\.\d)"""
)
_NOT_THE_READERS = re.compile(
    r"(?i)(?:(?:removed|deprecated|introduced|added|fixed) in|since|after|before|until|as of"
    r"|(?:up|down)grade to|starting (?:from|with|in)|requires)\s*$"
)
_FRAME = re.compile(r'File "([^"\n]+)", line \d+(?:, in [^\s]+)?\n?([^\n]*)')
_RAISED = re.compile(
    r"(?m)^[ \t]*(?:\w+\.)*(?:RayTaskError\()?([A-Z]\w*(?:Error|Exception))\)?: ?"
    r"(.*(?:\n[ \t]+\S.*)*)"
)


@dataclass(frozen=True)
class Failure:
    type: str
    message: str
    call: str
    """The last line of the reporter's own code in the traceback."""


def unwrap(text: str) -> str:
    """The text with its decorations gone, and of a long log only what is near an error."""
    if len(text) > _LARGE:
        text = _near_errors(text)
    text = re.sub(r"(?:\\u001b|\\x1b|\\033|\^\[|\u241b|\ufffd)\[[\d;]*m", "", text)
    if "\\n" in text and re.search(r'Error[^\n]*(?:\\n|",?\s*$)|File \\"', text, re.MULTILINE):
        # A log line in JSON, or a notebook's own file. A Windows path may hold "\n" too.
        text = re.sub(r'(?<![\\:])\\n(?![\w.-]*(?:\\[^n"]|\.py))', "\n", text).replace('\\"', '"')
    text = printable(html.unescape(text)).translate(_LOOKALIKES)
    return _PREFIX.sub("", text)


def _near_errors(text: str) -> str:
    lowered = text.encode("ascii", errors="replace").lower()  # keeps every position
    blocks = {0, len(text) // _AROUND}
    for sign in map(str.encode, _SIGNS):
        position = lowered.find(sign)
        while position >= 0:
            block = position // _AROUND
            blocks.update((block - 1, block, block + 1))
            position = lowered.find(sign, (block + 1) * _AROUND)
    kept = "".join(text[max(b, 0) * _AROUND : (b + 1) * _AROUND] for b in sorted(blocks))
    # A long log is mostly the same few lines with other numbers in them.
    lines = kept.split("\n")
    shapes = kept.encode(errors="replace").translate(None, b"0123456789").split(b"\n")
    first: dict[tuple[bytes, bytes], str] = {}
    for line, pair in zip(lines, zip([b"", *shapes], shapes, strict=False), strict=True):
        first.setdefault(pair, line)
    return "\n".join(first.values())


def releases_named(text: str) -> list[str]:
    """The TensorFlow 2 releases that the text says its author has, in order."""
    return list(
        dict.fromkeys(
            str(version_key(found[1]))
            for found in _RELEASE.finditer(text)
            if not _NOT_THE_READERS.search(text[max(found.start() - 30, 0) : found.start()])
        )
    )


def first_failure(text: str) -> Failure | None:
    """The exception that ends the first traceback, or chain of them; else the first error line."""
    start = max(text.find("Traceback (most recent call last)"), 0)
    raised = list(_RAISED.finditer(text, start))
    if not raised:
        return None
    last = raised[0]
    for later in raised[1:]:
        between = text[last.end() : later.start()]
        if between.strip() and not re.match(r"\s*(During handling|The above exception)", between):
            break
        last = later
    frames = _FRAME.findall(text, start, last.end())
    own = [line for path, line in frames if not re.search(r"-packages|[/\\]lib[/\\]|^<s", path)]
    call = own[-1].strip() if own else ""
    return Failure(last[1], last[2].strip(), "" if _RAISED.match(call) else call)


def core(message: str) -> str:
    """The sentence that says what went wrong, without TensorFlow's wrapping around it."""
    text = printable(message)
    if "in user code:" in text[:200] or "in converted code:" in text[:200]:
        text = re.split(r"(?m)^\s*\w+(?:Error|Exception): ", text)[-1]
    elif before_node := re.search(r"(?m)^[ \t]*(\S.*)\n\s*\[\[", text):
        text = before_node[1]
    text = re.sub(r"\{\{[^}]*\}\}|\[\[.*?\]\]|\[Op:.*", " ", text)
    text = re.sub(
        r"\d+ root error\(s\) found\.|\(\d\) [A-Za-z_ ]+: |Error in user-defined .*?: .*?: ",
        " ",
        text,
    )
    first = next((line for line in text.split("\n") if line.strip()), "")
    return re.split(r"(?<=[\w)`'][.!?]) (?=[A-Z])", normalise(first))[0]
