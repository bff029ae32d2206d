"""Finds the releases where a script's behaviour changes, and the package that is responsible."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

from tfrepro.model.claims import Repro
from tfrepro.model.observations import Observation, Result
from tfrepro.model.places import minor_of
from tfrepro.model.verdicts import describe, match
from tfrepro.triage.logs import core
from tfrepro.util.text import normalise

Observe = Callable[[Sequence[str], tuple[str, ...]], list[Observation]]
"""Runs the script on some releases, with some packages overridden."""

_SUSPECTS = ("keras", "numpy")
_OLD_UNBOUND = re.compile(r"local variable ('\w+') referenced before assignment")


@dataclass(frozen=True)
class Swap:
    package: str
    verdict: Literal["responsible", "not responsible", "undecided"]
    evidence: str


@dataclass(frozen=True)
class Change:
    before: Observation
    after: Observation
    kind: Literal["break", "fix", "change of symptom"]
    packages: dict[str, tuple[str | None, str | None]]
    swaps: list[Swap]


@dataclass
class Bisection:
    candidates: list[str]
    tested: dict[str, Observation] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """The releases where the script could not be run, and why."""
    changes: list[Change] = field(default_factory=list)

    @property
    def order(self) -> list[str]:
        return [version for version in self.candidates if version in self.tested]

    @property
    def untested(self) -> list[str]:
        return [v for v in self.candidates if v not in self.tested and v not in self.skipped]


@dataclass(frozen=True)
class Behaviour:
    """Decides which results count as the same."""

    repro: Repro | None = None
    pattern: re.Pattern[str] | None = None

    def __call__(self, result: Result) -> str:
        if self.pattern:
            text = normalise(f"{describe(result)}: {result.message}\n{result.log}")
            return "matches" if self.pattern.search(text) else "ok"
        if symptom := match(self.repro, result):
            return symptom.name
        if result.outcome != "exception":
            return describe(result)
        # Python 3.11 rewords this error, which is no change in TensorFlow.
        message = _OLD_UNBOUND.sub(
            r"cannot access local variable \1 where it is not associated with a value",
            core(result.message),
        )
        varying = r"0x[0-9a-f]+|\S*/\S+|\d+"
        return f"{result.type}: {re.sub(varying, '#', message).rstrip('.')}"


def bisect(
    candidates: list[str], observe: Observe, behaviour: Behaviour, swap: bool = True
) -> Bisection:
    """History is not monotonic, so every minor's ends are tried before any change is narrowed."""
    found = Bisection(candidates)
    while todo := _ends_of_minors(found) or _midpoints(found, behaviour):
        for item in observe(todo, ()):
            if item.result.measured:
                found.tested[item.place.tensorflow] = item
            else:
                found.skipped[item.place.tensorflow] = (
                    item.result.message or "it does not apply there"
                )
    for before, after in _differing(found, behaviour):
        kinds = (behaviour(before.result), behaviour(after.result))
        packages = _moved(before, after)
        suspects = [n for n in _SUSPECTS if swap and None not in packages.get(n, (None,))]
        found.changes.append(
            Change(
                before,
                after,
                "break" if kinds[0] == "ok" else "fix" if kinds[1] == "ok" else "change of symptom",
                packages,
                [
                    _swap(name, packages[name], before, after, observe, behaviour)
                    for name in suspects
                ],
            )
        )
    return found


def _ends_of_minors(found: Bisection) -> list[str]:
    usable = (version for version in found.candidates if version not in found.skipped)
    minors = [list(patches) for _, patches in groupby(usable, minor_of)]
    ends = dict.fromkeys(version for patches in minors for version in (patches[0], patches[-1]))
    return [version for version in ends if version not in found.tested]


def _differing(found: Bisection, behaviour: Behaviour) -> Iterable[tuple[Observation, Observation]]:
    pairs = pairwise(found.tested[version] for version in found.order)
    return [(a, b) for a, b in pairs if behaviour(a.result) != behaviour(b.result)]


def _midpoints(found: Bisection, behaviour: Behaviour) -> list[str]:
    index, points = found.candidates.index, []
    for before, after in _differing(found, behaviour):
        between = found.candidates[
            index(before.place.tensorflow) + 1 : index(after.place.tensorflow)
        ]
        if usable := [version for version in between if version not in found.skipped]:
            points.append(usable[len(usable) // 2])
    return points


def _moved(before: Observation, after: Observation) -> dict[str, tuple[str | None, str | None]]:
    old, new = (
        {"python": minor_of(item.environment.python), **item.environment.packages}
        if item.environment
        else {}
        for item in (before, after)
    )
    names = sorted(old.keys() | new.keys(), key=lambda n: (n not in ("python", *_SUSPECTS), n))
    return {
        name: (old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)
    }


def _swap(
    package: str,
    versions: tuple[str | None, str | None],
    before: Observation,
    after: Observation,
    observe: Observe,
    behaviour: Behaviour,
) -> Swap:
    """Give each release the other's version of the package, and see whose behaviour follows."""
    notes, unmoved = [], False
    for own, other, version in ((after, before, versions[0]), (before, after, versions[1])):
        result = observe([own.place.tensorflow], (f"{package}=={version}",))[0].result
        trial = f"{own.place.tensorflow} with {package} {version}"
        # Under --match, "no match" may only mean that the swap broke something else.
        alike = result.measured and behaviour(result) == behaviour(other.result)
        if alike and describe(result) == describe(other.result):
            return Swap(package, "responsible", f"{trial} behaves as {other.place.tensorflow} does")
        if result.measured and Behaviour(behaviour.repro)(result) == Behaviour(behaviour.repro)(
            own.result
        ):
            unmoved = True
            notes.append(f"{trial} behaves as it did")
        else:
            ending = f"ends with {describe(result)}" if result.measured else "cannot be installed"
            notes.append(f"{trial} {ending}")
    return Swap(package, "not responsible" if unmoved else "undecided", "; ".join(notes))
