"""Finds releases on the index, and writes their committed locks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import tomlkit

from tfrepro.catalog import releases
from tfrepro.envs import index
from tfrepro.envs.locks import Locks, Spec
from tfrepro.model import Device, version_key
from tfrepro.results.suite import Suite
from tfrepro.util.decoding import read_text
from tfrepro.util.errors import CannotRun
from tfrepro.util.files import write_atomically


def relock(
    suite: Suite,
    selectors: Sequence[str],
    device: Device | None,
    force: bool,
    note: Callable[[str], None],
) -> list[CannotRun]:
    """Write the missing locks (all, with `force`), and return why any could not be resolved."""
    known = suite.matrix
    if selectors:
        versions = known.select(selectors, index.versions)
    else:
        offered = [v for v in index.versions(False) if not version_key(v).is_prerelease]
        versions = sorted({*known.stable, *offered}, key=version_key)
    specs = [Spec(version=version, device=device or "cpu") for version in versions]
    if not selectors and device != "cpu":
        # By default a GPU lock is kept for each minor's last patch; the rest resolve on demand.
        last = {version_key(version).release[:2]: version for version in versions}
        on_gpu = [replace(s, device="gpu") for s in specs if s.version in last.values()]
        specs = on_gpu if device else specs + on_gpu

    locks = Locks(suite.root / "matrix/locks", known, note)
    failures = []
    for spec in specs:
        if force or not locks.path(spec).exists():
            try:
                write_atomically(locks.path(spec), locks.resolve(spec).text)
            except CannotRun as error:
                failures.append(error)
                continue
            note(f"wrote {locks.path(spec).relative_to(suite.root)}")
        if spec.version not in known.releases:
            _list_release(suite, spec.version)
    return failures


def _list_release(suite: Suite, version: str) -> None:
    path = suite.root / "matrix/matrix.toml"
    listed = releases.load(path).releases
    if version not in listed and (day := index.release_day(version)):
        document = tomlkit.parse(read_text(path))
        document["releases"][version] = day
        write_atomically(path, tomlkit.dumps(document))
