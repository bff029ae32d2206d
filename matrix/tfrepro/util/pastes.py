"""Undoes what terminals, notebooks, log collectors and Markdown do to a pasted error."""

import html
import re

_PREFIXES = (
    r">+",  # a Markdown quote
    r"\[?\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?\]?:?(?: std(?:out|err) [FP])?",
    r"[A-Z][a-z]{2} +\d+ [\d:]{8} \S+ \S+:",  # syslog
    r"[\w.-]+ +\|(?= |$)",  # docker compose
    r"\([\w .:-]{0,80}pid=\d[^)\n]{0,80}\)",  # Ray
    r"\[[\w .:/-]{1,40}\]:?(?= |$)",  # [rank0]: and [INFO]
    r"#\d+ \d+\.\d+",  # docker build
    r"(?:E|INFO|ERROR)(?=[ \t]|$)",  # pytest, and log levels
)
STEPS = (
    # Colour codes, also as they look once something has escaped them.
    (r"(?:\x1b|\\u001b|\\x1b|\\033|\^\[|\u241b|\ufffd)\[[\d;?]*[A-Za-z]", ""),
    # A log line in JSON, or a notebook's own file. A Windows path may hold "\n" too.
    (r'\\(?<![\\:]\\)n(?![\w.-]*(?:\\[^n"]|\.py))', "\n"),
    (r'\\"', '"'),
    (r"\r\n?", "\n"),
    (r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]", ""),
    (r"[\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]", " "),
    (r"[\u2018\u2019]", "'"),
    (r"[\u201c\u201d]", '"'),
    (r"[\u2010\u2011\u2013\u2212]", "-"),
    (rf"^(?:[ \t]*(?:{'|'.join(_PREFIXES)}) ?)+", ""),
    # TensorFlow logs the words of an error after these, and says itself that it is none.
    # A log may have lost its line breaks, so a real error can follow on the same line.
    (r"ignore this message\):(?:(?!\[\[|Traceback|\w+Error\b).){0,500}", "ignore this message) "),
)
"""Each regex and what replaces it, in order. The site's search applies the same ones."""

_LARGE = 300_000
_AROUND = 3000
_SIGNS = b"error exception warn invalid traceback version \ntensorflow \nkeras".split(b" ")


def unwrap(text: str) -> str:
    """The text with its decorations gone, and of a long log only what is near an error."""
    text = html.unescape(_near_errors(text) if len(text) > _LARGE else text)
    for pattern, replacement in STEPS:
        text = re.sub(pattern, replacement, text, flags=re.ASCII | re.MULTILINE)
    return text


def _near_errors(text: str) -> str:
    lowered = text.encode("ascii", errors="replace").lower()  # keeps every position
    blocks = {0, len(text) // _AROUND}
    for sign in _SIGNS:
        position = lowered.find(sign)
        while position >= 0:
            block = position // _AROUND
            blocks.update((max(block - 1, 0), block, block + 1))
            position = lowered.find(sign, (block + 1) * _AROUND)
    kept = "".join(text[block * _AROUND : (block + 1) * _AROUND] for block in sorted(blocks))
    # A long log is mostly the same few lines with other numbers in them.
    kept = kept.replace("\r\n", "\n").replace("\r", "\n")
    shapes = kept.encode(errors="replace").translate(None, b"0123456789").split(b"\n")
    first: dict[tuple[bytes, bytes], str] = {}
    for line, pair in zip(kept.split("\n"), zip([b"", *shapes], shapes, strict=False), strict=True):
        first.setdefault(pair, line)
    return "\n".join(first.values())
