"""Finds the release in which the reported behaviour came or went, by halving."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tfrepro.bisect.search import Search, Unknown
from tfrepro.bisect.swaps import Differences, differences
from tfrepro.catalog.releases import Matrix
from tfrepro.model.places import Place, version_key
from tfrepro.triage.installs import TrialInstall, uses_keras
from tfrepro.triage.judging import Sight
from tfrepro.triage.reading import Reading

_DECIDED = ("seen", "absent")


@dataclass(frozen=True)
class Boundary:
    before: Sight
    after: Sight
    responsible: Literal["keras", "python"] | None
    """What the behaviour was seen to follow on one TensorFlow."""
    suspects: Differences
    """Python and the report's own packages, where they changed too and were not ruled out."""
    skipped: int
    """The releases between the two that gave no answer."""


class _Step(NamedTuple):
    before: TrialInstall
    after: TrialInstall
    skipped: int


@dataclass(frozen=True)
class Finder:
    matrix: Matrix
    reading: Reading
    look: Callable[[TrialInstall], Sight]
    is_steady: Callable[[TrialInstall], bool]
    """Whether as many fresh processes as `bisect` asks for agree at an install."""

    def find(self, old: TrialInstall, new: TrialInstall) -> Boundary | None:
        """Keras is tried first, since another Keras is a small download and TensorFlow is not."""
        if {self.look(old).state, self.look(new).state} != set(_DECIDED):
            return None
        step = in_keras = self._keras(old, new)
        if not step:
            step = self._tensorflow(old, new)
            in_keras = self._keras(step.before, step.after)
            step = in_keras or step
        if not (self.is_steady(step.before) and self.is_steady(step.after)):
            return None
        before, after = self.look(step.before), self.look(step.after)
        if in_keras:
            return Boundary(before, after, "keras", {}, step.skipped)

        names = {"python", *self.reading.setup.package_names} - {"keras"}
        moved = differences(before.run, after.run)
        suspects = {name: versions for name, versions in moved.items() if name in names}
        if "python" in suspects and (pair := self._on_both_pythons(step)):
            if pair[0].state != pair[1].state:
                return Boundary(*pair, "python", {}, 0)
            del suspects["python"]
        return Boundary(before, after, None, suspects, step.skipped)

    def _tensorflow(self, old: TrialInstall, new: TrialInstall) -> _Step:
        releases = _between(self.matrix.stable, old.place.tensorflow, new.place.tensorflow)
        if new.place.as_of and new.place.tensorflow != old.place.tensorflow:
            releases.append(new.place.tensorflow)  # as on its release day
        between = [replace(new, place=Place(v, new.place.device)) for v in releases]
        return self._halve([old, *between, new])

    def _keras(self, old: TrialInstall, new: TrialInstall) -> _Step | None:
        """The change among Keras releases, if the newer Keras alone makes the difference."""
        first, last = self.look(old).keras, self.look(new).keras
        if not (uses_keras(self.reading) and first.startswith("3.") and last.startswith("3.")):
            return None
        if first == last or self.look(old.with_keras(last)).state != self.look(new).state:
            return None
        releases = [*_between(self.matrix.keras, first, last), last]
        return self._halve([old, *map(old.with_keras, releases)])

    def _on_both_pythons(self, step: _Step) -> tuple[Sight, Sight] | None:
        """One of the two releases on the Python of each, if either can be run so."""
        old, new = self.look(step.before).python, self.look(step.after).python
        for first, second in (
            (step.after.with_python(old), step.after),
            (step.before, step.before.with_python(new)),
        ):
            if all(self.look(i).state in _DECIDED and self.is_steady(i) for i in (first, second)):
                return self.look(first), self.look(second)
        return None

    def _halve(self, installs: Sequence[TrialInstall]) -> _Step:
        def probe(points: Sequence[TrialInstall]) -> list[str | Unknown]:
            sights = map(self.look, points)
            return [s.state if s.state in _DECIDED else Unknown(s.why) for s in sights]

        search: Search[TrialInstall, str] = Search([installs], lambda a, b: a != b)
        search.run(probe)
        before, after = search.changes[-1]
        return _Step(before, after, len(search.between(before, after)))


def _between(versions: Iterable[str], first: str, last: str) -> list[str]:
    inside = (v for v in versions if version_key(first) < version_key(v) < version_key(last))
    return sorted(inside, key=version_key)
