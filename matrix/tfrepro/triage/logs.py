"""Reads the exception out of a log, and the sentence that matters out of its message."""

import re
from dataclasses import dataclass

from tfrepro.util.text import normalise, printable

_FRAME = re.compile(r'File "([^"\n]+)", line \d+(?:, in [^\s]+)?\n?([^\n]*)')
_RAISED = re.compile(
    r"(?m)^[ \t]*(?:\w+\.)*(?:RayTaskError\()?([A-Z]\w*(?:Error|Exception))\)?: ?"
    r"(.*(?:\n[ \t]+\S.*)*)"
)


@dataclass(frozen=True)
class Raised:
    type: str
    message: str
    call: str
    """The last line of the reporter's own code in the traceback."""


def first_failure(text: str) -> Raised | None:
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
    return Raised(last[1], last[2].strip(), "" if _RAISED.match(call) else call)


def core(message: str) -> str:
    """The sentence that says what went wrong, without TensorFlow's wrapping around it."""
    text = printable(message)
    if "in user code:" in text[:200] or "in converted code:" in text[:200]:
        text = re.split(r"(?m)^[ \t]*\w+(?:Error|Exception): ", text)[-1]
    elif before_node := re.search(r"(?m)^[ \t]*(\S.*)\n\s{0,80}\[\[", text):
        text = before_node[1]
    text = re.sub(r"\{\{[^{}]*\}\}|\[\[.{0,2000}?\]\]|\[Op:.*", " ", text)
    text = re.sub(
        r"\d+ root error\(s\) found\.|\(\d\) [A-Za-z_ ]+: |"
        r"Error in user-defined .{0,200}?: .{0,200}?: ",
        " ",
        text,
    )
    first = next((line for line in text.split("\n") if line.strip()), "")
    return re.split(r"(?<=[\w)`'][.!?]) (?=[A-Z])", normalise(first))[0]
