"""The installs on which a report's code runs: the reporter's, the newest, and those between."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

from tfrepro.catalog.releases import Matrix
from tfrepro.envs import index
from tfrepro.model.places import TODAY, Device, Place, minor_of, version_key
from tfrepro.triage.assembly import outline
from tfrepro.triage.reading import Reading
from tfrepro.triage.setups import without_versions
from tfrepro.util.errors import TfreproError

_FIRST_WITH_KERAS_3 = "2.16.1"
_MOST_OTHERS = 2
_USUAL_LAG = timedelta(days=180)  # hosted notebooks are some releases behind
_MONTHS_BACK = (9, 18, 26, 36)  # where to look for a report that has no release and no date


@dataclass(frozen=True)
class TrialInstall:
    """The packages are a stranger's. As a place's pins they would be trusted, and built."""

    place: Place
    packages: tuple[str, ...] = ()

    def with_keras(self, version: str) -> "TrialInstall":
        return replace(self, place=self.place.with_keras(version))

    def with_python(self, version: str) -> "TrialInstall":
        return replace(self, place=replace(self.place, python=version))


@dataclass(frozen=True)
class Installs:
    """Those of one report."""

    newest: TrialInstall
    reported: TrialInstall | None
    guess: str
    """Why `reported` may not be what the reporter has."""
    others: list[TrialInstall]
    """Those that the report says work, or asks about."""
    further_guesses: list[TrialInstall]
    """What else the reporter may have, the likeliest first."""
    is_near: bool
    """Whether the report gives its release at least to the minor."""


def newest(matrix: Matrix, device: Device) -> Place:
    """What pip gives today, which may be a release that the matrix does not list yet."""
    releases = list(matrix.stable)
    with contextlib.suppress(TfreproError):  # offline, the run says what it lacks
        releases += [v for v in index.versions(False) if not version_key(v).is_prerelease]
    return Place(max(releases, key=version_key), device, as_of=TODAY)


def uses_keras(reading: Reading) -> bool:
    return any("keras" in script for script in reading.scripts)


def choose(matrix: Matrix, reading: Reading, latest: Place, given: str | None) -> Installs:
    """`given` is a release that replaces the one that the report names."""
    setup, day = reading.setup, reading.report.day
    releases = {version: matrix.releases[version] for version in matrix.stable}
    named = given or next(iter(setup.tensorflow), "")
    kerases, keras_guess = _releases("Keras", matrix.keras, setup.keras, day)
    day_of_keras = matrix.keras[kerases[0]] if kerases else None
    tensorflows, guess = _releases("TensorFlow", releases, named, day or day_of_keras)
    imports_keras = any("keras" in outline(script).imports for script in reading.scripts)
    is_keras_3 = setup.needs_keras_3 or (imports_keras and kerases)
    if not named and (setup.keras or (day and is_keras_3)):
        first = next(iter(tensorflows), latest.tensorflow)
        tensorflows = [max(first, _FIRST_WITH_KERAS_3, key=version_key)]
    has_keras_3 = tensorflows and version_key(tensorflows[0]) >= version_key(_FIRST_WITH_KERAS_3)
    if not uses_keras(reading) or not (setup.keras or has_keras_3):
        kerases, keras_guess = [], ""

    if not named and not setup.keras:
        guess = "the report names no release"
    places = [Place(v, latest.device).with_keras(k) for v in tensorflows for k in kerases or [""]]
    if named and len(tensorflows) > 1:  # TensorFlow is the likelier to matter, so vary it alone
        places = places[:: len(kerases) or 1]
    reported = TrialInstall(places[0], setup.packages) if places else None
    further = places[1:2]
    if not (named or places):
        dates = (max(releases.values()) - timedelta(days=30 * n) for n in _MONTHS_BACK)
        earlier = (v for then in dates for v in _releases("", releases, "", then)[0][:1])
        further = [Place(version, latest.device) for version in dict.fromkeys(earlier)]
    guesses = [TrialInstall(place, setup.packages) for place in further]
    unpinned = without_versions(setup.packages)
    worked = [matrix.minors.get(version, [version])[-1] for version in setup.worked]
    others = [TrialInstall(Place(v, latest.device), unpinned) for v in worked if v in releases]
    if reported and uses_keras(reading):
        for version in setup.worked_keras:
            others += map(
                reported.with_keras, _releases("Keras", matrix.keras, version, day)[0][:1]
            )
    others = [install for install in dict.fromkeys(others) if install != reported][:_MOST_OTHERS]
    listed = {minor_of(version) for version in (releases if named else matrix.keras)}
    is_near = bool(named or setup.keras) and minor_of(named or setup.keras) in listed
    return Installs(
        TrialInstall(latest, unpinned), reported, guess or keras_guess, others, guesses, is_near
    )


def _releases(
    name: str, days: Mapping[str, date], named: str, day: date | None
) -> tuple[list[str], str]:
    """Up to two releases that the reporter may have, the likelier first, and why it is a guess."""
    known = sorted(days, key=version_key)

    def newest_on(when: date | None) -> list[str]:
        return [version for version in known if when and days[version] <= when][-1:]

    if not named:
        both = newest_on(day and day - timedelta(days=1))  # that day's own may have the fix
        both += newest_on(day and day - _USUAL_LAG) or known[: len(both)]
        return list(dict.fromkeys(both)), f"the report names no {name} release"
    if named in days:
        return [named], ""
    version = version_key(named)
    patches = [other for other in known if minor_of(other) == minor_of(named)]
    if not patches:
        return newest_on(day), f"{name} {named} is not a release that can be run here"
    if len(version.release) > 2:  # the index deletes old nightlies
        after = version.base_version if version.base_version in days else patches[0]
        before = [v for v in known if version_key(v) < version and version.is_prerelease][-1:]
        may_have_the_fix = day and days[after] > day
        both = [*before, after] if may_have_the_fix else [after, *before]
        return both, f"the report is on {name} {named}, which is no listed release"
    possible = [other for other in patches if not day or days[other] <= day] or patches[:1]
    guess = f"the report names {name} {named}, and not which of its releases"
    both = [possible[-1], possible[0]] if day else [possible[0], possible[-1]]
    return (both, guess) if len(possible) > 1 else (possible, "")
