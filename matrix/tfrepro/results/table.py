"""The compatibility table: classified cells, and the questions that every report asks of them."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import groupby
from typing import Literal, TypeVar, get_args

from tfrepro.catalog.manifests import Catalog
from tfrepro.catalog.releases import Matrix
from tfrepro.model import Case, Device, Observation, Repro, version_key
from tfrepro.model.verdicts import Cell, State, applies, in_releases, judge

K = TypeVar("K", bound=Hashable)

# A whole repro on one release, worst first.
Status = Literal[
    "crash",
    "hang",
    "silent",
    "clear-error",
    "unmatched",
    "conflict",
    "flaky",
    "stale",
    "not-run",
    "ok",
    "not-applicable",
]


class Table:
    def __init__(
        self, catalog: Catalog, matrix: Matrix, observations: Iterable[Observation]
    ) -> None:
        self.catalog = catalog
        self.matrix = matrix
        repros = {name: index for index, name in enumerate(catalog)}
        cases = {
            (repro.name, name): index
            for repro in catalog.values()
            for index, name in enumerate(repro.cases)
        }
        items = list(observations)
        versions = sorted({item.tensorflow for item in items}, key=version_key)
        rank = {version: index for index, version in enumerate(versions)}
        items.sort(
            key=lambda o: (
                repros.get(o.repro or "", len(repros)),
                o.repro or "",
                cases.get((o.repro or "", o.case), len(cases)),
                o.case,
                o.variant,
                o.device,
                rank[o.tensorflow],
                o.backend,
            )
        )
        self.cells = [judge(catalog.get(item.repro or ""), item) for item in items]
        """Every cell, in catalog order and then by release."""

    @cached_property
    def _standard(self) -> dict[tuple[str, str, str, str], Cell]:
        """Where both backends measured a cell, the more recent current result stands for it."""
        index: dict[tuple[str, str, str, str], Cell] = {}
        for cell in self.cells:
            item = cell.observation
            if item.repro and not item.variant:
                key = (item.repro, item.case, item.tensorflow, item.device)
                if key not in index or _weight(cell) > _weight(index[key]):
                    index[key] = cell
        return index

    def get(self, repro: Repro, case: Case, version: str, device: Device = "cpu") -> Cell | None:
        return self._standard.get((repro.name, case.name, version, device))

    def state(self, repro: Repro, case: Case, version: str, device: Device = "cpu") -> State:
        """The state of any cell, measured or not."""
        if cell := self.get(repro, case, version, device):
            return cell.state
        return "not-run" if applies(case, version, device) else "not-applicable"

    def versions(self, device: Device | None = None) -> list[str]:
        """The releases that have any cell, oldest first."""
        return list(dict.fromkeys(v for v, where in self._places if device in (None, where)))

    @cached_property
    def _places(self) -> list[tuple[str, Device]]:
        found = {(cell.observation.tensorflow, cell.observation.device) for cell in self.cells}
        return sorted(found, key=lambda place: version_key(place[0]))

    def failing(self, repro: Repro, version: str, device: Device = "cpu") -> list[Cell]:
        """The triggers that show a named symptom on this release."""
        cells = (self.get(repro, case, version, device) for case in repro.with_role("trigger"))
        return [cell for cell in cells if cell and cell.state == "symptom"]

    def status(self, repro: Repro, version: str, device: Device = "cpu") -> Status:
        """The worst that any trigger does. It is `ok` only if every trigger was seen to pass."""
        seen: set[str] = {
            c.symptom.effect for c in self.failing(repro, version, device) if c.symptom
        }
        seen.update(self.state(repro, case, version, device) for case in repro.with_role("trigger"))
        return next((status for status in get_args(Status) if status in seen), "not-applicable")

    def is_verified(self, cell: Cell) -> bool:
        item = cell.observation
        repro = self.catalog.get(item.repro or "")
        if not (repro and cell.case and cell.case.role == "workaround") or item.variant:
            return False
        return cell.state == "ok" and any(
            self.state(repro, repro.cases[name], item.tensorflow, item.device) == "symptom"
            for name in cell.case.fixes
        )

    def verified(
        self, repro: Repro, version: str, device: Device = "cpu", trigger: str | None = None
    ) -> list[Case]:
        """The workarounds that pass where a trigger of theirs (or the named one) fails."""
        failing = {cell.observation.case for cell in self.failing(repro, version, device)}
        if trigger is not None:
            failing &= {trigger}
        return [
            case
            for case in repro.with_role("workaround")
            if failing.intersection(case.fixes) and self.state(repro, case, version, device) == "ok"
        ]


def _weight(cell: Cell) -> tuple[bool, bool, str]:
    return (cell.observation.result.measured, cell.state != "stale", cell.observation.time)


def no_workaround_reason(case: Case, version: str) -> str | None:
    """The manifest's reason why this trigger has no workaround on this release."""
    reasons = (item.reason for item in case.no_workaround if in_releases(item.releases, version))
    return next(reasons, None)


def alike(versions: Iterable[str], behaviour: Callable[[str], K]) -> list[tuple[K, list[str]]]:
    """Runs of neighbours in `versions` that behave the same. Name a run with `Matrix.ranges`."""
    return [(key, list(run)) for key, run in groupby(versions, behaviour)]
