"""Finds releases on the index, and writes the committed locks of the three series."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import tomlkit

from tfrepro.envs import index
from tfrepro.envs.locks import Locks
from tfrepro.model.places import Device, Place, minor_of, version_key
from tfrepro.results.suite import Suite
from tfrepro.run.places import keras_releases
from tfrepro.util import reporter
from tfrepro.util.decoding import read_text
from tfrepro.util.errors import CannotRun
from tfrepro.util.files import write_atomically


def last_whole_day() -> date:
    """The newest day that resolves the same from now on."""
    return datetime.now(UTC).date() - timedelta(days=1)


def release_day(
    suite: Suite, selectors: Sequence[str], device: Device | None, force: bool
) -> Iterator[CannotRun]:
    """Write the missing locks (all, with `force`), and yield why any could not be resolved."""
    known = suite.matrix
    if selectors:
        versions = known.select(selectors, index.versions)
    else:
        offered = [v for v in index.versions(False) if not version_key(v).is_prerelease]
        versions = sorted({*known.stable, *offered}, key=version_key)
    places = [Place(version, device or "cpu") for version in versions]
    if not selectors and device != "cpu":
        # By default a GPU lock is kept for each minor's last patch; the rest resolve on demand.
        last = {minor_of(version): version for version in versions}
        on_gpu = [replace(p, device="gpu") for p in places if p.tensorflow in last.values()]
        places = on_gpu if device else places + on_gpu
    for place in places:
        failures = list(_write(suite, place, force))
        yield from failures
        unlisted = not failures and place.tensorflow not in known.releases
        if unlisted and (day := index.release_day(place.tensorflow)):
            _set(suite, "releases", place.tensorflow, day)


def keras(suite: Suite, force: bool) -> Iterator[CannotRun]:
    """List the index's new Keras releases, and write the missing locks."""
    selectors = ["all,new" if suite.matrix.keras else "new"]
    for version, day in keras_releases(suite.matrix, selectors).items():
        failures = list(_write(suite, suite.matrix.keras_place(version, day), force))
        yield from failures
        if not failures and version not in suite.matrix.keras:
            _set(suite, "keras", version, day)


def today(suite: Suite, day: date) -> Iterator[CannotRun]:
    """Move the series to `day`. Its locks must share one day, so all are written or none."""
    locks = _own_locks(suite)
    places = [Place(version, as_of=str(day)) for version in suite.matrix.select(["minors"])]
    try:
        texts = {locks.path(place): locks.resolve(place).text for place in places}
    except CannotRun as error:
        yield error
        return
    for path, text in texts.items():
        write_atomically(path, text)
    for path in set(locks.path(places[0]).parent.glob("*.txt")).difference(texts):
        path.unlink()  # a patch that is no longer its minor's last
    _set(suite, None, "today", day)
    reporter.note(f"wrote {len(texts)} locks as of {day}")


def _own_locks(suite: Suite) -> Locks:
    return Locks(suite.root / "matrix/locks", suite.matrix)


def _write(suite: Suite, place: Place, force: bool) -> Iterator[CannotRun]:
    locks = _own_locks(suite)
    if force or not locks.path(place).exists():
        try:
            write_atomically(locks.path(place), locks.resolve(place).text)
            reporter.note(f"wrote {locks.path(place).relative_to(suite.root)}")
        except CannotRun as error:
            yield error


def _set(suite: Suite, table: str | None, key: str, day: date) -> None:
    path = suite.root / "matrix/matrix.toml"
    document = tomlkit.parse(read_text(path))
    (document.setdefault(table, tomlkit.table()) if table else document)[key] = day
    write_atomically(path, tomlkit.dumps(document))
