"""Reads the exception out of a log, and the innermost cause out of its message."""

import re
import sys
from dataclasses import dataclass

from tfrepro.model.observations import Result
from tfrepro.util.text import normalise, printable

_FRAME = re.compile(r'File "([^"\n]+)", line \d+(?:, in [^\s]+)?\n?([^\n]*)')
_RAISED = re.compile(
    r"(?m)^[ \t]*(?:\w+\.)*(?:RayTaskError\()?([A-Z]\w*(?:Error|Exception))\)?: ?"
    r"(.*(?:\n(?:[ \t]*\n)?[ \t]+\S.*)*)"
)
_GRAPH_ERROR = re.compile(r"Graph execution error:(?s:.{0,30000}?)\[\[")
# Keras and TensorFlow catch an error, and raise it again with one of these in front.
_WRAPPER = re.compile(
    r"""(?x) Exception[ ]encountered[ ]when[ ]calling[ ].{0,300}?\)\.(?=\s)
      | (?:Exception|Error)[ ]encountered:
      | Original[ ]error: | \nNode:[ ]'.*'\n
      | Error[ ]when[ ]computing[ ]loss[ ]for[ ]output[ ].*\n
      | Error[ ]when[ ]restoring[ ]from[ ]checkpoint[ ].{0,500}?:[ ]
      | to[ ]a[ ]tensor[ ]and[ ]failed\.[ ]Error:"""
)
_CALL_ARGUMENTS = re.compile(r"\s(?:Call arguments|Arguments) received\b")
_WRAPPED_ERROR = re.compile(
    rf"Exception encountered when calling(?s:.{{0,30000}}?)(?={_CALL_ARGUMENTS.pattern})"
    r"|Exception encountered when calling.*\s+.+"
    r"|.*(?:deserializing class|could not be deserialized).*"
    r"(?:\s+(?:config=|Exception encountered:).*)+"
    r"|Error when computing loss.*\n.+"
)
_OWN_STACK = re.compile(r"in (?:user|converted) code:|Originated from a graph execution error")
_VARYING = re.compile(r"0x[0-9a-f]+|(?<!\S)[^\s/]*/\S+|\d+")
_UNBOUND_BEFORE_3_11 = re.compile(r"local variable ('\w+') referenced before assignment")
_CHECK_FAILED = re.compile(r"(?:\bF \S+:\d+\] |(?=Check failed: ))(\S.*)")
_SIGNALS = {
    6: re.compile(r"Aborted \(core dumped\)|Fatal Python error: Aborted|SIGABRT"),
    8: re.compile(r"Floating point exception|SIGFPE"),
    11: re.compile(r"Segmentation fault|SIGSEGV"),
}

# A frame as Python or AutoGraph prints it. Its source is indented below it.
_QUOTING_FRAME = re.compile(
    r"""(?mx)^(?P<margin>[ \t>|]*)
    (?P<frame> File[ ]"?(?P<file>[^"\n]+?)"?,[ ]line[ ]\d+(?:,?[ ]in[ ](?P<function>\S+))?.*
             | (?<=[ ]{4})(?P<short_file>\S+\.py):\d+[ ](?P<short_function>\S+)(?:[ ]+\*+)? )\n
    (?:(?P=margin)[ ]{2}.*\n)*"""
)
_OTHER_QUOTES = re.compile(
    r"""(?mx)^(?: (?P<warning>\S+\.py:\d+:[ ]\w+:.*\n(?:.*\n){0,12}?)[ ]{2}\S.*\n
                | .*\n[ ]*\^\n                                   # the TFLite converter
                | _[_ ]{2}.*\n(?:(?![_>E]).*\n)*>[ ]{3}.*\n )     # pytest"""
)
_NO_SUCH_NAME = re.compile(
    r"(?:module(?= \S+ has no attribute)|No module named|cannot import name '\w+' from) '(\w+)"
)
_NO_SUCH_MEMBER = re.compile(
    r"(?:type object '\w+'|'(?!NoneType|\w*Tensor')[A-Z]\w*' object) has no attribute"
    r"|\S+ got an unexpected keyword argument|Unrecognized keyword arguments"
    r"|\('Keyword argument not understood"
)
# Functions that only pass on a look-up or a call's arguments.
_FORWARDS = re.compile(r"getattr|handler|wrap|new_func|__init__|validate_kwargs|find_and_load")


@dataclass(frozen=True)
class Raised:
    type: str
    message: str
    call: str
    """The last line of the reporter's own code in the traceback."""
    signal: int | None = None
    """In place of a type, where the process was killed."""


def first_failure(text: str) -> Raised | None:
    """The exception that ends the first traceback, or chain of them; else the first error line."""
    start = max(text.find("Traceback (most recent call last)"), 0)
    raised = list(_RAISED.finditer(text, start))
    if not raised:
        return _crash(text)
    last = raised[0]
    for later in raised[1:]:
        between = text[last.end() : later.start()]
        if between.strip() and not re.match(r"\s*(During handling|The above exception)", between):
            break
        last = later
    frames = _FRAME.findall(text, start, last.end())
    own = [line for path, line in frames if not re.search(r"-packages|[/\\]lib[/\\]|^<s", path)]
    call = own[-1].strip() if own else ""
    # These give a stack or a wrapper first, and what went wrong only after that, unindented.
    whole = _GRAPH_ERROR.match(text, last.start(2)) or _WRAPPED_ERROR.match(text, last.start(2))
    message = whole[0] if whole else last[2].strip()
    return Raised(last[1], message, "" if _RAISED.match(call) else call)


def _crash(text: str) -> Raised | None:
    """TensorFlow's C++ code aborts when a check fails, and leaves no traceback."""
    if check := _CHECK_FAILED.search(text):
        return Raised("", re.split(r" ?Aborted \(|`", check[1])[0], "", signal=6)
    return next((Raised("", "", "", n) for n, sign in _SIGNALS.items() if sign.search(text)), None)


def core(message: str) -> str:
    """The first sentence of the innermost cause, without what Keras and TensorFlow wrap it in."""
    text = _unwrapped(message)
    text = text.partition("\nStack trace for op definition:")[0].strip() or text  # XLA's
    if _OWN_STACK.search(text[:200]):
        text = re.split(r"(?m)^[ \t]*\w+(?:Error|Exception): ", text)[-1]
    elif before_node := re.search(r"(?m)^[ \t]*(\S.*)\n\s{0,80}\[\[(?![-\d ])", text):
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


def _unwrapped(message: str) -> str:
    """What follows the last wrapper, or all of a message that has nothing there."""
    if re.match(r"""['"]Exception encountered""", message):  # a KeyError prints its text's repr
        message = message.replace("\\n", "\n").replace("\\x1b", "\x1b")
    text = printable(message)
    inner = _CALL_ARGUMENTS.split(_WRAPPER.split(text)[-1])[0]
    return inner if inner.strip() else text


def signature(kind: str | None, message: str) -> str:
    """Equal for two errors that are the same: the type and cause, less numbers and paths."""
    cause = _UNBOUND_BEFORE_3_11.sub(
        r"cannot access local variable \1 where it is not associated with a value", core(message)
    )
    return f"{kind}: {_VARYING.sub('#', cause).rstrip('.')}"


def without_source(log: str) -> str:
    """A log less the code that its tracebacks and warnings quote, and the script's own frames."""

    def library_frame(found: re.Match[str]) -> str:
        return "" if _is_in_script(found) else f"{found['margin']}{found['frame']}\n"

    text = _QUOTING_FRAME.sub(library_frame, printable(log) + "\n")
    return _OTHER_QUOTES.sub(lambda found: found["warning"] or "", text)


def without_frames(log: str) -> str:
    """A log less every frame of its tracebacks."""
    return _QUOTING_FRAME.sub("", log)


def _is_in_script(frame: re.Match[str]) -> bool:
    return (frame["file"] or frame["short_file"]).startswith("./")


def missing_api(result: Result) -> str | None:
    """The error's sentence, if the script asked a package for a name or keyword that it lacks."""
    if result.outcome != "exception":
        return None
    cause = core(result.message)
    if name := _NO_SUCH_NAME.match(cause):
        if name[1] in sys.stdlib_module_names:
            return None
    elif not _NO_SUCH_MEMBER.match(result.message):
        return None
    for frame in reversed(list(_QUOTING_FRAME.finditer(printable(result.log)))):
        if _is_in_script(frame):
            return cause
        if not _FORWARDS.search(frame["function"] or frame["short_function"] or ""):
            break
    return None
