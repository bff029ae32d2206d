"""Compares what a script printed with what a report says that it prints."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

from tfrepro.triage.assembly import outline

Tokens = tuple[str, ...]

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_TOKEN = re.compile(rf"(?<![\w.]){_NUMBER}(?![\d.]*[^\W\dj])|-?[^\W\d]\w*|[(\[\])]")
_VALUE = re.compile(rf"{_NUMBER}|none|-?nan|-?inf|true|false|b?float\d+|u?int\d+|complex\d+|\(\)")
_TYPED_SCALAR = re.compile(r"np\.[a-z]+\d*\(([^()]*)\)")  # NumPy 2 prints 1.0 as np.float32(1.0)
# Releases add such fields to a tensor's description.
_FIELD = re.compile(r"""\b(?:sparse|ragged|name|description)=(?:"[^"]*"|[\w/:'.-]+)""")
# In a tensor's description NumPy repeats the dtype, unless it is the platform's default.
_SECOND_DTYPE = re.compile(r"(?<=\]), dtype=\w+(?=\)>)")
SHAPE = re.compile(r"shape=\([^()]*\)")
_VERSION = re.compile(r"\d\.\d+\.\d")
# The words that Python, NumPy and TensorFlow put around a value.
_AROUND_A_VALUE = frozenset(
    {"tf", "np", "tensor", "kerastensor", "raggedtensor", "tensorshape", "variable", "array"}
    | {"numpy", "shape", "dtype", "b", "j"}
)
_MOST_LINES = 2000
_ROUNDING = {"bfloat16": 2e-2, "float16": 2e-3, "half": 2e-3, "float64": 1e-13}
_FLOAT32_ROUNDING = 1e-5


def tokens(text: str) -> Tokens:
    """Words, numbers and brackets, without what only the way of printing adds."""
    bare = _SECOND_DTYPE.sub("", _FIELD.sub("", text.lower()))
    bare = bare.replace("nanj", "nan").replace("infj", "inf")
    found = _TOKEN.findall(_TYPED_SCALAR.sub(r"\1", bare))
    same = {"[": "(", "]": ")"}
    return tuple(same.get(token, token) for token in found if token not in _AROUND_A_VALUE)


def values(text: str) -> Tokens:
    line = " ".join(tokens(text)).replace("( )", "()")
    return tuple(token for token in line.split() if _VALUE.fullmatch(token))


def _number(token: str) -> float | None:
    return float(token) if re.fullmatch(_NUMBER, token) else None


def _same(quoted: str, printed: str) -> bool:
    """A reporter may give fewer digits, and another processor may change the last one."""
    if quoted == printed:
        return True
    a, b = _number(quoted), _number(printed)
    if a is None or b is None:
        return False
    digits = len(re.sub(r"e.*|\D", "", quoted).lstrip("0"))
    is_decimal = not quoted.lstrip("+-").isdigit()
    if is_decimal and 3 <= digits <= 6 and float(f"{b:.{digits}g}") == a:
        return True
    return math.isclose(a, b, rel_tol=1e-6 if is_decimal else 0)


@dataclass(frozen=True)
class Agreement:
    lines: Sequence[str] = ()
    """The printed lines that the report quotes, if all that it quotes was printed."""
    contradicted: bool = False
    """Whether the script printed only what is expected, or the pasted lines with other values."""


class Printed:
    """What one run printed, less what its script cannot have printed."""

    def __init__(self, script: str, lines: Iterable[str], was_cut: bool = False) -> None:
        self._own_words = set(tokens(outline(script).strings))
        self.lines = self._possible(lines)
        self.is_whole = not was_cut and len(self.lines) < _MOST_LINES
        """If not, what is missing from `lines` may still have been printed."""
        self._tokens = [tokens(line) for line in self.lines]

    def _possible(self, lines: Iterable[str]) -> list[str]:
        """A line of a script begins with a value, or with a word of the script's strings."""
        kept = []
        for line in lines:
            first = next((token for token in tokens(line[:2000]) if token not in "()"), "")
            if first and not _VALUE.fullmatch(first):
                is_own = first in self._own_words
            else:
                is_own = bool(values(line[:2000])) and not re.match(r"\s*\d+[-/:]\d|\s*-*>", line)
            if is_own and not _VERSION.search(line) and "<version>" not in line:
                kept.append(line.strip()[:2000])
        return kept[:_MOST_LINES]

    def _find(self, quotes: Sequence[str]) -> set[int] | None:
        """The lines that hold the quotes, each quote in a place of its own. None if one is not."""
        whole = [(token, n) for n, line in enumerate(self._tokens) for token in line]
        bare = [(t, n) for n, line in enumerate(self.lines) for t in tokens(SHAPE.sub("", line))]
        taken: set[tuple[bool, int]] = set()
        found: set[int] = set()
        start = 0
        for quote in map(tokens, quotes):
            is_bare = len(quote) == 1  # the 1 of `shape=(1,)` is not the value 1
            stream = bare if is_bare else whole
            starts = range(len(stream) - len(quote) + 1)
            for start in chain(starts[start:], starts[:start]):  # noqa: B020  (most come in order)
                if (is_bare, start) not in taken and all(
                    _same(token, stream[start + i][0]) for i, token in enumerate(quote)
                ):
                    taken.add((is_bare, start))
                    found.update(number for _, number in stream[start : start + len(quote)])
                    break
            else:
                return None
        return found

    def agreement(self, said: Sequence[Sequence[str]], expected: Sequence[str]) -> Agreement:
        """`said` has a list for each way of quoting: a block, comments, and sentences.

        A report quotes right values beside wrong ones. So one list must be printed whole, and
        either every other list too, or nothing else at all.
        """
        lists = self.comparable(said)
        right = set(map(values, self._stated(expected)))
        found = [self._find(quotes) for quotes in lists]
        with_values = {n for n, line in enumerate(self.lines) if values(line)}
        for quotes, lines in zip(lists, found, strict=True):
            has_a_wrong_one = any(values(quote) not in right for quote in quotes)
            if lines and has_a_wrong_one and (None not in found or with_values <= lines):
                return Agreement([self.lines[number] for number in sorted(lines)])
        if not lists or any(found) or not self.is_whole:
            return Agreement()
        as_expected = bool(with_values) and all(values(self.lines[n]) in right for n in with_values)
        pasted = self._possible(said[0])
        # Another processor gives other last digits, and with them another difference.
        is_exact = not re.search(r"\.\d{5}|\de-\d", " ".join(pasted))
        same_lines = bool(pasted) and [*map(_form, pasted)] == [*map(_form, self.lines)]
        return Agreement((), as_expected or (same_lines and is_exact))

    def comparable(self, said: Sequence[Sequence[str]]) -> list[list[str]]:
        """What is left of the report's quotes without logs, versions and names."""
        pasted, *others = said or [[]]
        pasted = [re.sub(r"(?<=[)\]\d]) +# .*", "", line) for line in pasted]  # a remark beside it
        return list(filter(None, [self._possible(pasted), *map(self._stated, others)]))

    def _stated(self, quotes: Sequence[str]) -> list[str]:
        """The values that comments or sentences give, each once. `axis=1` is none."""
        bare = (re.sub(r"^[A-Za-z ]+: *|^\W*should be |^[-=]*> *", "", quote) for quote in quotes)
        bare = (re.sub(r"(?<=[)\]\d]) +(?:[-–—]+|<-+) .*", "", quote) for quote in bare)
        stated = [q for q in self._possible(bare) if values(q) and not re.match(r"[\w.]+=", q)]
        return list({tokens(quote): quote for quote in stated}.values())


def _form(line: str) -> Tokens:
    return tuple("#" if _VALUE.fullmatch(token) else token for token in tokens(line))


def all_close(a: Tokens, b: Tokens, relative: float, absolute: float = 0.0) -> bool:
    def close(x: str, y: str) -> bool:
        first, second = _number(x), _number(y)
        if first is None or second is None or f"{x}{y}".replace("-", "").isdigit():
            return x == y  # counts and sizes have no rounding error
        if first == second == 0:
            return x.startswith("-") == y.startswith("-")
        return math.isclose(first, second, rel_tol=relative, abs_tol=absolute)

    return len(a) == len(b) and all(map(close, a, b))


def rounding_error(script: str) -> float:
    """How far the script's floating-point numbers may be off, relative to their size."""
    tolerance = next((t for name, t in _ROUNDING.items() if name in script), _FLOAT32_ROUNDING)
    return max(tolerance, _FLOAT32_ROUNDING) if "float32" in script else tolerance


def is_rounding(script: str, lines: Sequence[str], expected: Sequence[str]) -> bool:
    """Whether the numbers differ from each other, or from the expected ones, only by rounding."""
    tolerance = rounding_error(script)
    text = "\n".join(lines).lower()
    if relative := re.findall(rf"max relative difference[^:\n]*: ({_NUMBER})", text):
        return float(relative[0]) <= tolerance
    if re.search(r"\b(?:nan|inf)\b", text):
        return False
    distances = re.findall(rf"\b(?:diff\w*|error|delta)\b[^\d\n]{{0,20}}({_NUMBER})", text)
    if largest := max((abs(float(number)) for number in distances), default=0):
        return tolerance * 1e-4 < largest <= tolerance

    def decimals(line: str) -> Tokens:
        found = (token for token in values(SHAPE.sub("", line)) if _number(token) is not None)
        return tuple(token for token in found if not token.lstrip("+-").isdigit())

    printed = list(filter(None, map(decimals, lines[:50])))
    wanted = list(filter(None, map(decimals, expected[:50])))
    pairs = [(a, b) for a in printed for b in wanted] or list(combinations(printed, 2))
    differing = [(a, b) for a, b in pairs if len(a) == len(b) and not all_close(a, b, 0)]
    return bool(differing) and all(all_close(a, b, tolerance) for a, b in differing)
