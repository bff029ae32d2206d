"""Finds a reported fault in a script's output, where the report does not paste that output."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tfrepro.triage.assembly import outline
from tfrepro.triage.complaints import REFERENCE
from tfrepro.triage.outputs import SHAPE, Printed, Tokens, all_close, rounding_error, tokens, values

_ERROR = re.compile(
    r"[a-z](?:Error|Exception)\b|\{\{function_node|(?i:\b(?:error|exception|fail|raised|caught))"
)
_DENIAL = re.compile(r"(?i)^\W*(?:\w+\W+){0,3}(?:no|not|without|\w+n't)\b|\bfixed\b")
_SUCCESS = re.compile(r"(?i)\b(?:succe|ok\b|no error|accepted|passed)")
_ALARM = re.compile(r"(?i)\b(?:bug|reproduced|mismatch|inconsisten|wrong|incorrect|differ|fail)")
_FAILED_COMPARISON = re.compile(
    r"(?i)\b(?:match|equal|same|(?:all)?close|consistent|agree)[^:=\d]{0,30}[:=?] *False\b"
    r"|\b(?:mismatch|differ|inconsistent|bug|nan)[^:=\d]{0,30}[:=?] *True\b"
)
_DISTANCE = re.compile(
    r"(?i)(?<![a-z])(?:diff|difference|err|error)\W{0,3}[:=] *(\d[\d.]*(?:e.\d+)?)"
)
_SIDE = re.compile(
    r"(?i)(?<![a-z])(?:eager|xla|jit|graph|compiled|symbolic|static|numpy|np|scipy|torch|jax|tf"
    r"|tensorflow|keras|expected|reference|actual|got|original|(?:re)?loaded|restored"
    r"|with(?:out)?(?= xla| jit))(?![a-z])"
)
_NEXT_SIDE = re.compile(
    r"(?i)(?<=[\d)\].nf])[ ,;|]+(?=(?:eager|xla|jit|expected|actual|got) ?[:=])"
)
_INPUT = re.compile(r"(?i)\W*(?:\w+ )?(?:inputs?|x|data)\b[^,]*$")
_DTYPE = re.compile(r"[a-z]+\d+")


@dataclass(frozen=True)
class _Result:
    """What one `print` gave, on however many lines."""

    text: str
    computed: str
    """The text less the labels, which the script prints whatever happens."""
    side: str
    """Which way of computing it its label or heading names, such as `eager` or `numpy`."""

    @property
    def label(self) -> str:
        return re.split(r"[:=(\[]|(?<!\w)-?\d", self.text)[0]

    @property
    def aspects(self) -> tuple[Tokens, ...]:
        """Its shape, its dtype and its numbers. Each is empty if it was not printed."""
        rest = values(SHAPE.sub("", self.computed))
        dtype = tuple(filter(_DTYPE.fullmatch, rest))
        shape = values(" ".join(SHAPE.findall(self.computed)))
        return shape, dtype[:1], tuple(value for value in rest if value not in dtype)


class Signs:
    """One run's output, as the results that it computed and the errors that it caught."""

    def __init__(self, script: str, lines: Sequence[str], printed: Printed) -> None:
        known = outline(script)
        labels = [label for label in known.labels if tokens(label) != values(label)][:300]
        label = re.compile("|".join(map(re.escape, labels)) or "$^")
        self._tolerance, self._own_words = rounding_error(script), set(tokens(known.strings))
        self.errors = [
            line for line in lines if known.catches and self._is_error(label.sub(" ", line))
        ]
        # A library's log may speak of the same failure.
        self.errors = [line for line in self.errors if line in printed.lines] or self.errors
        self._results: list[_Result] = []
        heading = ""
        whole = _joined(line for line in printed.lines if line not in self.errors)
        for text in (part for line in whole for part in _NEXT_SIDE.split(line)):
            computed = label.sub(" ", text)
            side = " ".join(_SIDE.findall(re.split(r":|tf\.Tensor|\d", text)[0])).lower()
            heading = heading if values(computed) else side
            self._results.append(_Result(text, computed, side or heading))
        self.results = [result.text for result in self._results]
        self.with_values = [result for result in self._results if values(result.computed)]
        self.successes = len(self.with_values) + len([*filter(_SUCCESS.search, self.results)])

    def _is_error(self, computed: str) -> bool:
        """A bare `print(error)` has no such word as "error", but many that the script lacks."""
        foreign = set(re.findall(r"\b[a-z]{2,}\b", computed)) - self._own_words
        is_marked = bool(_ERROR.search(computed)) and not _DENIAL.match(computed)
        return (is_marked or len(foreign) >= 6) and not re.match(r"\W*BUG", computed)

    def alarms(self) -> list[str]:
        """The lines in which the script itself says that its comparison failed."""

        def is_alarm(result: _Result) -> bool:
            distance = _DISTANCE.search(result.text)
            return bool(
                (_ALARM.search(result.computed) and not _DENIAL.match(result.computed))
                or _FAILED_COMPARISON.search(result.text)
                or (distance and not all_close((distance[1],), ("0.0",), 0, self._tolerance))
            )

        return [result.text for result in self._results if is_alarm(result)]

    def holding(self, value: str, *, references: bool = True) -> list[str]:
        """The lines with a value. Those that give an input or the right answer can be left out."""
        wanted = values(value)
        digits = len(re.sub(r"e.*|\D", "", "".join(wanted[:1])).lstrip("0"))
        tolerance = max(5 * 10.0**-digits, 1e-6) if digits >= 3 and "." in value else 1e-6

        def holds(result: _Result) -> bool:
            shape, dtype, numbers = result.aspects
            runs = [numbers[at : at + len(wanted)] for at in range(len(numbers))]
            whole = [shape, dtype, numbers]
            return any(all_close(wanted, r, tolerance) for r in (runs + whole if wanted else ()))

        return [
            result.text
            for result in self.with_values
            if holds(result)
            and (references or not (REFERENCE.search(result.label) or _INPUT.match(result.label)))
        ]

    def disagreements(self, *, unlabelled: bool = True) -> list[str]:
        """The lines that give one thing, computed in two ways, with different results."""
        pairs = (pair for pair in self._pairs() if unlabelled or (pair[0].side and pair[1].side))
        found = (result.text for pair in pairs if self._differ(*pair) for result in pair)
        return list(dict.fromkeys(found))

    def _pairs(self) -> Iterator[tuple[_Result, _Result]]:
        results = [result for result in self.with_values if not _INPUT.match(result.label)]
        if len(results) == 2:
            first, second = results
            if first.side != second.side or not (first.side or tokens(first.label)):
                yield first, second
            return
        firsts: dict[Tokens, _Result] = {}
        for result in (result for result in results if result.side):
            first = firsts.setdefault(subject := tokens(_SIDE.sub("", result.label)), result)
            if first.side == result.side:
                firsts[subject] = result
            else:
                yield first, result

    def _differ(self, first: _Result, second: _Result) -> bool:
        for a, b in zip(first.aspects, second.aspects, strict=True):
            if len(a) == len(b):  # a size that is unknown agrees with any
                known = [
                    (x, y)
                    for x, y in zip(a, b, strict=True)
                    if "none" not in (x, y) or "." in x + y
                ]
                a, b = tuple(x for x, _ in known), tuple(y for _, y in known)
            if a and b and not all_close(a, b, self._tolerance):
                return True
        return False

    def equals(self, other: "Signs", *, numbers: bool = True) -> bool:
        """Whether two runs gave the same. Without `numbers`, only words and shapes count."""

        def parts(result: _Result) -> Tokens:
            found = [t for t in tokens(result.text) if t in self._own_words or values(t)]
            if numbers:
                return tuple(found)
            shapes = re.findall(r"\((?:(?:\d+|None),? ?)*\)", result.text)
            return *sorted({token for token in found if token[0].isalpha()}), *shapes

        mine, theirs = (tuple(p for r in s._results for p in parts(r)) for s in (self, other))
        return bool(self.errors) == bool(other.errors) and all_close(mine, theirs, 1e-5)


def _joined(lines: Iterable[str]) -> Iterator[str]:
    """An array that is printed on several lines becomes one."""
    text, depth = "", 0
    for line in lines:
        text = f"{text} {line}".strip()
        depth += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
        if depth <= 0 and not line.endswith("numpy="):
            yield text
            text, depth = "", 0
    if text:
        yield text
