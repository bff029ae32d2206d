"""What the templates show, worked out from an edition."""

import json
import re
from dataclasses import dataclass
from itertools import groupby

from tfrepro.model import DEVICES, Case, Device, Repro, minor_of, version_key
from tfrepro.report import facts, grid
from tfrepro.report.site.addresses import Edition
from tfrepro.table import Status, alike, no_workaround_reason
from tfrepro.text import normalise
from tfrepro.verdict import Cell

SIGNS = {
    "crash": "✕",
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


@dataclass(frozen=True)
class Answer:
    """What to tell a reader who is on one of `versions`."""

    device: Device
    versions: list[str]
    status: Status
    failures: list[tuple[Cell, list[Case], str | None]]
    """Each failing trigger, its verified workarounds, and the stated reason for having none."""
    best: Case | None


def cell_status(cell: Cell) -> str:
    return cell.symptom.grade if cell.state == "symptom" and cell.symptom else cell.state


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

    def answers(self, repro: Repro) -> list[Answer]:
        table = self.table
        answers: list[Answer] = []
        for device in self.devices:
            groups: dict[object, Answer] = {}
            for version in self.versions:
                failures = [
                    (
                        cell,
                        table.verified(repro, version, device, cell.case.name),
                        no_workaround_reason(cell.case, version),
                    )
                    for cell in table.failing(repro, version, device)
                    if cell.case
                ]
                status = table.status(repro, version, device)
                key = (
                    status,
                    *((c.case, c.label, tuple(fixes), why) for c, fixes, why in failures),
                )
                best = next(iter(facts.best_workarounds(table, repro, version, device)), None)
                groups.setdefault(key, Answer(device, [], status, failures, best)).versions.append(
                    version
                )
            answers += groups.values()
        return answers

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
