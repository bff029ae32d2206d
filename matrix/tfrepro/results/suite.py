"""A suite: the catalog, matrix, locks and results that a command works on."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.version import InvalidVersion

from tfrepro.catalog import manifests, releases
from tfrepro.model import Observation, digest, version_key
from tfrepro.model.verdicts import is_stale
from tfrepro.results.store import Store, overlay
from tfrepro.results.table import Table
from tfrepro.util import settings
from tfrepro.util.errors import BadInput

_PACKAGE = Path(__file__).resolve().parents[1]
_MATRIX = "matrix/matrix.toml"
# A source checkout is its own snapshot.
_BUNDLED = (
    _PACKAGE.parents[1] if (_PACKAGE.parents[1] / _MATRIX).exists() else _PACKAGE / "_snapshot"
)


@dataclass(frozen=True)
class Suite:
    """A folder with only `repros/` is a suite too: it borrows the rest from the bundled one."""

    root: Path
    warn: Callable[[str], None] = lambda _: None

    @cached_property
    def catalog(self) -> manifests.Catalog:
        """Featured repros first, then by name."""
        repros = manifests.load(self.root / "repros")
        return {name: repros[name] for name in self.matrix.featured if name in repros} | repros

    @cached_property
    def matrix(self) -> releases.Matrix:
        return releases.load(self.file(_MATRIX))

    def file(self, name: str) -> Path:
        """The suite's own file or folder, or else the bundled one."""
        return self.root / name if (self.root / name).exists() else _BUNDLED / name

    @property
    def published(self) -> Store:
        return Store(self.root / "matrix/results", self.warn)

    @property
    def local(self) -> Store:
        """What this machine has measured for this suite. It is also the result cache."""
        return Store(settings.cache_folder() / "results" / digest(self.root), self.warn)

    def observations(self, results: Path | None = None) -> list[Observation]:
        """All that is in `results`; without it, the standard cells, local over published."""
        if results is None:
            return self.over_published(self.local.read())
        if not results.is_dir():
            raise BadInput(
                f"there is no results folder {results}",
                "Give a folder written by `tfrepro run --results` or `tfrepro merge`.",
            )
        return Store(results, self.warn).read()

    def over_published(self, newer: Iterable[Observation]) -> list[Observation]:
        """The standard cells. A newer result wins, unless it is stale and the published is not."""
        stale: list[Observation] = []
        current: list[Observation] = []
        for item in (*self.published.read(), *newer):
            repro = self.catalog.get(item.repro or "")
            if repro and (case := repro.cases.get(item.case)) and not item.variant:
                (stale if is_stale(case, item) else current).append(item)
        return list(overlay(stale, current))

    def table(
        self,
        results: Path | None = None,
        selectors: Sequence[str] | None = None,
        repros: Sequence[str] = (),
    ) -> Table:
        """The table, or its part for some releases and some repros."""
        items = [o for o in self.observations(results) if not repros or o.repro in repros]
        if selectors:
            stored = {item.tensorflow for item in items}

            def lookup(nightly: bool) -> list[str]:
                return [v for v in stored if version_key(v).is_devrelease == nightly]

            versions = set(self.matrix.select(selectors, lookup))
            items = [item for item in items if item.tensorflow in versions]
        return Table(self.catalog, self.matrix, items)

    def one_release(self, text: str) -> str:
        """A single release, found without the network: listed, or a pre-release by its name."""
        with contextlib.suppress(InvalidVersion):
            if (version := version_key(text)).is_prerelease and version.major >= 2:
                return str(version)
        versions = self.matrix.select([text])
        if len(versions) > 1:
            raise BadInput(f"--tf {text} names several releases", "Give one, such as 2.15.1.")
        return versions[0]

    def require_writable(self, action: str) -> None:
        if self.root == _PACKAGE / "_snapshot":
            raise BadInput(
                f"cannot {action} in the suite that is installed with tfrepro",
                "Run this in a checkout, or give --suite DIR.",
            )


def find(folder: Path | None = None, warn: Callable[[str], None] = lambda _: None) -> Suite:
    """`folder`, else the enclosing checkout, else the bundled snapshot."""
    if folder is not None:
        if not (folder / "repros").is_dir() and not (folder / _MATRIX).is_file():
            raise BadInput(
                f"{folder} is not a suite: it has no repros folder",
                f"Give the folder that holds repros/, or create {folder / 'repros'}.",
            )
        return Suite(folder.resolve(), warn)
    for parent in (Path.cwd(), *Path.cwd().parents):
        if (parent / _MATRIX).is_file():
            return Suite(parent, warn)
    return Suite(_BUNDLED, warn)
