"""Reads where in a report's script a run failed, and whether two runs failed alike."""

import re
from difflib import SequenceMatcher

from tfrepro.model import logs
from tfrepro.model.observations import Result

_OWN_FRAME = re.compile(r'File "\./[^"/\n]+", line (\d+),? in (\S+)')


def words(text: str) -> list[str]:
    """A message without all that may differ between two runs: numbers, paths, tags and names."""
    return re.findall(r"[a-z]{2,}", re.sub(r"\{\{[^{}]*\}\}|0x\w+|(?<!\w)/\S+", " ", text.lower()))


def alike(a: Result, b: Result) -> bool:
    """Whether two exceptions are one failure, though a release may have reworded it."""
    if own_check(a) or own_check(b):
        return a.type == b.type and position(a) == position(b)
    first, second = (words(logs.core(result.message))[:60] for result in (a, b))
    return a.type == b.type and SequenceMatcher(None, first, second).ratio() >= 0.8


def _own_lines(result: Result) -> list[str]:
    """The script's lines in the traceback, outermost first."""
    traceback = result.log.rpartition("Traceback (most recent call last)")[2]
    frames = re.findall(rf"{_OWN_FRAME.pattern}\n(.*)", traceback)
    return [line.strip() for _, _, line in frames if result.outcome == "exception"]


def is_pointed_at(result: Result, title: str) -> bool:
    """Whether the title names a call that failed, or its comment says that it fails."""
    lines = "\n".join(_own_lines(result))
    calls = set(re.findall(r"(\w{3,})\(", lines)) - {"print"}
    return bool(
        calls & {*re.findall(r"\w+", title)} or re.search("(?i)#.*(fail|error|rais)", lines)
    )


def own_check(result: Result) -> str:
    """The script's own `assert` or `raise` that ended it. One inside a library is not."""
    line = "".join(_own_lines(result)[-1:])
    return line if re.search(r"^raise\b|(?<![a-z])assert", line) else ""


def position(result: Result) -> list[int]:
    """The lines of the script at which it stopped, outermost first."""
    if result.outcome == "exception":
        traceback = result.log.rpartition("Traceback (most recent call last)")[2]
        traceback = traceback.partition(f"{result.type}: ")[0]  # a message may quote a stack too
        return [int(line) for line, _ in _OWN_FRAME.findall(traceback)]
    stack = result.log.rpartition("Fatal Python error")[2]
    return [int(line) for line, _ in reversed(_OWN_FRAME.findall(stack))]
