"""What the templates show, worked out from an edition."""

import json
import re
from dataclasses import dataclass
from itertools import groupby, product

from tfrepro.model.claims import Case, Repro, Symptom
from tfrepro.model.places import DEVICES, Device, minor_of, version_key
from tfrepro.model.verdicts import Cell
from tfrepro.report import grid
from tfrepro.report.site.addresses import Edition
from tfrepro.results.answers import Status, no_workaround_reason
from tfrepro.results.table import alike
from tfrepro.util.text import normalise

SIGNS = {
    "crash": "✕",
    "hang": "∞",
    "silent": "≠",
    "clear-error": "!",
    "ok": "✓",
    "mixed": "◐",
    "unmatched": "?",
    "conflict": "‡",
    "flaky": "~",
    "stale": "S",
    "not-run": "·",
    "not-applicable": "–",
}
WORDS = {str(status): word for status, word in facts.WORDS.items()} | {"mixed": "differs by patch"}

Failures = dict[tuple[Symptom, tuple[Case, ...], str | None], tuple[str, ...]]
"""The failing triggers, by symptom, verified workarounds, and stated reason for having none."""


@dataclass(frozen=True)
class Answer:
    """What to tell a reader who is on one of `versions`."""

    device: Device
    versions: list[str]
    status: Status
    failures: Failures
    best: Case | None


def cell_status(cell: Cell) -> str:
    return cell.symptom.effect if cell.state == "symptom" and cell.symptom else cell.state


class Views:
    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self.table = table = edition.table
        self.devices = [
            d
            for d in DEVICES
            if d == "cpu"
            or any(d == place[1] for pages in edition.evidence.values() for place in pages)
        ]
        self.versions = sorted({*table.matrix.stable, *table.versions()}, key=version_key)
        self.minors = {minor: list(patches) for minor, patches in groupby(self.versions, minor_of)}

    def newest(self, repro: Repro) -> str:
        """The release that a page answers for until the reader chooses one."""
        return facts.newest_stable(facts.measured(self.table, repro) or self.versions)

    def minor_status(self, repro: Repro, minor: str, device: Device) -> str:
        statuses = {self.table.status(repro, version, device) for version in self.minors[minor]}
        return statuses.pop() if len(statuses) == 1 else "mixed"

    def statuses(self) -> list[str]:
        """Those that the grid shows, for its legend."""
        shown: set[str] = {"not-run"}
        for repro, device in product(self.table.catalog.values(), self.devices):
            shown.update(self.table.status(repro, version, device) for version in self.versions)
            shown.update(self.minor_status(repro, minor, device) for minor in self.minors)
        return [status for status in SIGNS if status in shown]

    def answers(self, repro: Repro) -> list[Answer]:
        groups: dict[object, Answer] = {}
        for device, version in product(self.devices, self.versions):
            status = self.table.status(repro, version, device)
            failures = self._failures(repro, version, device)
            best = next(iter(facts.best_workarounds(self.table, repro, version, device)), None)
            answer = Answer(device, [], status, failures, best)
            groups.setdefault((device, status, *failures.items()), answer).versions.append(version)
        return list(groups.values())

    def _failures(self, repro: Repro, version: str, device: Device) -> Failures:
        failures: Failures = {}
        for cell in self.table.failing(repro, version, device):
            assert cell.case and cell.symptom
            fixes = tuple(self.table.verified(repro, version, device, cell.case.name))
            key = (cell.symptom, fixes, no_workaround_reason(cell.case, version))
            failures[key] = (*failures.get(key, ()), cell.case.name)
        return failures

    def timeline(self, repro: Repro, device: Device) -> list[facts.Era]:
        return facts.eras(self.table, repro, facts.known_versions(self.table, device), device)

    def outcomes(
        self, repro: Repro, case: Case, device: Device
    ) -> list[tuple[str, str, list[str]]]:
        """A case's history: the status, the word, and the run of releases."""

        def behaviour(version: str) -> tuple[str, str]:
            if cell := self.table.get(repro, case, version, device):
                return cell_status(cell), grid.word(self.table, cell)
            state = self.table.state(repro, case, version, device)
            return state, WORDS[state]

        runs = alike(facts.known_versions(self.table, device), behaviour)
        return [(status, word, run) for (status, word), run in runs]

    def search_text(self, repro: Repro) -> str:
        """Each word of the repro's description and of its real error messages, once."""
        texts = [
            repro.name,
            repro.title,
            repro.cause,
            *(s.summary for s in repro.symptoms.values()),
        ]
        for version, device in self.edition.evidence[repro]:
            cells = (cell for cell in self.edition.cells(repro, version, device) if cell.symptom)
            texts += [
                f"{c.observation.result.type or ''} {c.observation.result.message}" for c in cells
            ]
        words = re.findall(r"\w+", re.sub(r"\d+", "0", normalise(" ".join(set(texts))).lower()))
        return " ".join(sorted(set(words)))

    def patterns(self, repro: Repro) -> str:
        """Regexes that recognise a whole pasted error."""
        symptoms = repro.symptoms.values()
        found = [s.message for s in symptoms if s.distinctive] + [s.pasted for s in symptoms]
        return json.dumps([pattern.lstrip("^").rstrip("$") for pattern in found if pattern])

    def badge(self, repro: Repro) -> tuple[str, str]:
        version = self.newest(repro)
        return version, self.table.status(repro, version)
