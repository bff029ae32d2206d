"""The installs on which a report's code runs: the reporter's, the newest, and those between."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

from tfrepro.catalog.releases import Matrix
from tfrepro.envs import index
from tfrepro.model.places import TODAY, Device, Place, minor_of, version_key
from tfrepro.triage.reading import Reading
from tfrepro.triage.setups import without_versions
from tfrepro.util.errors import TfreproError

_FIRST_WITH_KERAS_3 = "2.16.1"
_MOST_OTHERS = 2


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
    keras, keras_guess = _release("Keras", matrix.keras, setup.keras, day)
    named = given or next(iter(setup.tensorflow), "")
    tensorflow, guess = _release("TensorFlow", releases, named, day or matrix.keras.get(keras))
    if setup.keras and not named:
        tensorflow = max(tensorflow or latest.tensorflow, _FIRST_WITH_KERAS_3, key=version_key)
    has_keras_3 = tensorflow and version_key(tensorflow) >= version_key(_FIRST_WITH_KERAS_3)
    if not uses_keras(reading) or not (setup.keras or has_keras_3):
        keras = keras_guess = ""

    unpinned = without_versions(setup.packages)
    place = Place(tensorflow, latest.device).with_keras(keras)
    reported = TrialInstall(place, setup.packages) if tensorflow else None
    worked = [matrix.minors.get(version, [version])[-1] for version in setup.worked]
    others = [TrialInstall(Place(v, latest.device), unpinned) for v in worked if v in releases]
    if reported and uses_keras(reading):
        worked = [_release("Keras", matrix.keras, v, day)[0] for v in setup.worked_keras]
        others += [reported.with_keras(version) for version in worked]
    others = [install for install in dict.fromkeys(others) if install != reported]
    return Installs(
        TrialInstall(latest, unpinned), reported, guess or keras_guess, others[:_MOST_OTHERS]
    )


def _release(name: str, days: Mapping[str, date], named: str, day: date | None) -> tuple[str, str]:
    """The release to run, if any, and why it is only a guess, if it is."""
    known = sorted(days, key=version_key)
    out = [version for version in known if day and days[version] <= day]
    if not named:
        return next(reversed(out), ""), f"the report names no {name} release"
    if named in days:
        return named, ""
    version = version_key(named)
    patches = [other for other in known if minor_of(other) == minor_of(named)]
    if not patches:
        return next(reversed(out), ""), f"{name} {named} is not a release that can be run here"
    if len(version.release) > 2:  # the index deletes old nightlies
        nearest = version.base_version if version.base_version in days else patches[0]
        return nearest, f"the report is on {name} {named}, which is no listed release"
    possible = [other for other in patches if other in out or not day] or patches[:1]
    guess = f"the report names {name} {named}, and not which of its releases"
    return possible[-1 if day else 0], guess if len(possible) > 1 else ""
