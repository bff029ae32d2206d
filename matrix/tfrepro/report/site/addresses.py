"""Permanent addresses, named by what a page says: a page that says the same is written once."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from tfrepro.model.claims import Repro
from tfrepro.model.observations import Observation
from tfrepro.model.places import DEVICES, Device, Place
from tfrepro.model.verdicts import Cell
from tfrepro.report import grid
from tfrepro.results import evidence
from tfrepro.results.history import History
from tfrepro.results.suite import Suite
from tfrepro.results.table import Table
from tfrepro.util.text import digest


def permalink(suite: Suite, past: History, place: Place) -> str:
    """The address, under the site's root, that a comment links to."""
    query = f"?tf={place.tensorflow}" + "&device=gpu" * (place.device == "gpu")
    return f"{past.repro.name}/index.html{query}"


class Edition:
    """One table as the site shows it: scrubbed, and with the address of each page."""

    def __init__(self, suite: Suite, observations: Iterable[Observation]) -> None:
        catalog = suite.catalog
        items = [
            evidence.public(repro, item)
            for item in observations
            if (repro := catalog.get(item.repro or ""))
            and item.case in repro.cases
            and not item.variant
        ]
        self.table = Table(catalog, suite.matrix, items)
        self._snapshots: dict[Repro, str] = {}

    def cells(self, repro: Repro, version: str, device: Device) -> list[Cell]:
        found = (self.table.get(repro, case, version, device) for case in repro.cases.values())
        return [cell for cell in found if cell]

    @cached_property
    def evidence(self) -> dict[Repro, dict[tuple[str, Device], str]]:
        """For each repro, the page of each release and device that has anything to show."""
        places = [
            (version, device) for device in DEVICES for version in self.table.versions(device)
        ]
        return {
            repro: {
                (
                    version,
                    device,
                ): f"evidence/{repro.name}/{version}-{device}-{self._name(repro, cells)}.html"
                for version, device in places
                if (cells := self.cells(repro, version, device))
                and any(cell.state != "not-applicable" for cell in cells)
            }
            for repro in self.table.catalog.values()
        }

    def _name(self, repro: Repro, cells: list[Cell]) -> str:
        """Dates, logs and the numbers in messages vary from run to run, and are left out."""
        parts: list[object] = [
            (case.name, case.role, case.script_hash) for case in repro.cases.values()
        ]
        for cell in cells:
            item = cell.observation
            parts += [grid.word(self.table, cell), re.sub(r"\d+", "0", item.result.message)]
            parts += [
                item.case,
                item.script,
                item.backend,
                item.environment and item.environment.id,
            ]
        return digest(*parts)[:12]

    def snapshot(self, repro: Repro) -> str:
        """The repro's page as this edition has it."""
        if repro not in self._snapshots:
            cases = [
                replace(case, path=repro.path.relative_to(repro.path))
                for case in repro.cases.values()
            ]
            about = (repro.title, repro.kind, repro.cause, repro.issues, repro.symptoms, cases)
            name = digest(about, list(self.evidence[repro].values()))[:12]
            self._snapshots[repro] = f"evidence/{repro.name}/{name}.html"
        return self._snapshots[repro]

    def outcomes(self, repro: Repro) -> dict[str, str]:
        """What ran, as `case release device`, and how it ended."""
        return {
            f"{cell.observation.case} {version} {device}": cell.label
            if cell.settled
            else cell.state
            for version, device in self.evidence[repro]
            for cell in self.cells(repro, version, device)
            if cell.state not in ("not-run", "not-applicable")
        }
