"""The record of a site's runs, and what changed between them."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from tfrepro.model.shapes import SCHEMA
from tfrepro.report.site.addresses import Edition
from tfrepro.util.errors import BadInput
from tfrepro.util.files import write_atomically
from tfrepro.util.text import digest

_FILE = "history.json"
_NOT_RUN = "not-run"


@dataclass(frozen=True)
class Change:
    repro: str
    cases: list[str]
    releases: str
    device: str
    before: str
    after: str
    page: str


@dataclass(frozen=True)
class Run:
    id: str
    time: str
    content: str
    cells: int
    changes: list[Change]
    added: int
    """Cells that the run before had not measured."""
    dropped: int


@dataclass
class History:
    runs: list[Run] = field(default_factory=list)
    outcomes: dict[str, dict[str, str]] = field(default_factory=dict)
    """Those of the latest run, by repro."""

    @classmethod
    def load(cls, folder: Path) -> "History":
        if not (folder / _FILE).exists():
            if folder.exists() and any(
                not path.name.startswith(".") and path.name != "CNAME" for path in folder.iterdir()
            ):
                raise BadInput(
                    f"{folder} holds files that are not a tfrepro site",
                    "Give a new or empty folder.",
                )
            return cls()
        try:
            data = json.loads((folder / _FILE).read_text(encoding="utf-8"))
            runs = [
                Run(**run | {"changes": [Change(**change) for change in run["changes"]]})
                for run in data["runs"]
            ]
            return cls(runs, data["outcomes"])
        except (ValueError, KeyError, TypeError):
            raise BadInput(
                f"{folder / _FILE} is damaged, and the list of earlier runs would be lost",
                "Restore it from the published site.",
            ) from None

    def save(self, folder: Path) -> None:
        data = {"schema": SCHEMA, "runs": [*map(asdict, self.runs)], "outcomes": self.outcomes}
        write_atomically(folder / _FILE, json.dumps(data, indent=0) + "\n")

    def record(self, edition: Edition) -> Run:
        """Add a run, unless the latest one says exactly the same."""
        repros = edition.table.catalog.values()
        content = digest(*map(edition.snapshot, repros))
        if self.runs and self.runs[-1].content == content:
            return self.runs[-1]
        outcomes = {repro.name: edition.outcomes(repro) for repro in repros}
        old = {(name, cell) for name, cells in self.outcomes.items() for cell in cells}
        new = {(name, cell) for name, cells in outcomes.items() for cell in cells}
        now = datetime.now(UTC)
        run = Run(
            id=f"{now:%Y-%m-%d}-{digest(content, *(run.id for run in self.runs))[:8]}",
            time=f"{now:%Y-%m-%dT%H:%M:%SZ}",
            content=content,
            cells=len(new),
            changes=self._changes(edition, outcomes) if self.runs else [],
            added=len(new - old),
            dropped=len(old - new),
        )
        self.runs.append(run)
        self.outcomes = outcomes
        return run

    def _changes(self, edition: Edition, outcomes: dict[str, dict[str, str]]) -> list[Change]:
        """Cells that ended differently, and newly measured ones that were not as expected."""
        table, changes = edition.table, []
        for repro in table.catalog.values():
            earlier = self.outcomes.get(repro.name, {})
            moved: dict[tuple[str, str, str, str], list[str]] = {}
            for key, after in outcomes[repro.name].items():
                case, version, device = key.split()
                cell = table.get(
                    repro, repro.cases[case], version, "gpu" if device == "gpu" else "cpu"
                )
                surprise = cell is not None and cell.expected is False
                before = earlier.get(key, _NOT_RUN if surprise else after)
                if before != after:
                    moved.setdefault((case, device, before, after), []).append(version)
            grouped: dict[tuple[str, str, str, str], list[str]] = {}
            for (case, device, before, after), versions in moved.items():
                grouped.setdefault((facts.span(table, versions), device, before, after), []).append(
                    case
                )
            page = edition.snapshot(repro)
            changes += [Change(repro.name, cases, *key, page) for key, cases in grouped.items()]
        return changes
