"""The table's layout, for any format: a block per repro, with alike neighbours merged."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tfrepro.model import Repro, Symptom, version_key
from tfrepro.model.verdicts import Cell, applies
from tfrepro.results.table import Table, alike

WORDS = {
    "ok": "the script's own check passed",
    "verified": "the workaround passed where its trigger fails",
    "n/a": "the case does not apply to this release",
    "not run": "not measured",
    "flaky": "the outcome varies between repeats",
    "conflict": "merged runs disagree",
    "stale": "the script has changed since it was measured",
}
MARKS = {"?": "a failure that matches no symptom", "!": "differs from its expectation"}


@dataclass(frozen=True)
class Block:
    repro: Repro | None
    heading: str
    rows: list[tuple[str, str]]
    """The case and its role."""
    columns: list[tuple[list[str], tuple[str, ...]]]
    """The spans of releases, and one word per row."""
    symptoms: list[Symptom]

    def legend(self) -> dict[str, str]:
        """The general words and marks that this block uses."""
        used = {word for _, words in self.columns for word in words}
        bare = {word.lstrip("!") for word in used}
        return {word: meaning for word, meaning in WORDS.items() if word in bare} | {
            mark: meaning for mark, meaning in MARKS.items() if any(mark in word for word in used)
        }


def word(table: Table, cell: Cell) -> str:
    match cell.state:
        case "ok":
            text = "verified" if table.is_verified(cell) else "ok"
        case "symptom":
            text = cell.label
        case "unmatched":
            text = f"?{cell.label}" if cell.observation.repro else cell.label
        case "not-applicable":
            text = "n/a"
        case state:
            text = state.replace("-", " ")
    return f"!{text}" if cell.expected is False else text


def blocks(table: Table) -> Iterator[Block]:
    for name, cells in groupby(table.cells, lambda cell: cell.observation.repro):
        places: dict[tuple[str, str], list[Cell]] = {}
        for cell in cells:
            places.setdefault((cell.observation.device, cell.observation.backend), []).append(cell)
        for place in sorted(places):
            yield _block(table, name, places[place])


def _block(table: Table, name: str | None, cells: list[Cell]) -> Block:
    first = cells[0].observation
    repro = table.catalog.get(name or "")
    rows: dict[tuple[str, str, str], dict[str, Cell]] = {}
    for cell in cells:
        item = cell.observation
        row = (item.case, item.variant, "" if name else item.script)
        rows.setdefault(row, {})[item.tensorflow] = cell
    cases = [next(iter(row.values())).case for row in rows.values()]

    def words(version: str) -> tuple[str, ...]:
        return tuple(
            word(table, row[version])
            if version in row
            else "n/a"
            if case and not applies(case, version, first.device)
            else "not run"
            for row, case in zip(rows.values(), cases, strict=True)
        )

    versions = sorted({cell.observation.tensorflow for cell in cells}, key=version_key)
    shown = {cell.label for cell in cells if cell.state == "symptom"}
    place = first.device.upper() + (", docker" if first.backend == "docker" else "")
    return Block(
        repro=repro,
        heading=f"{name or 'scripts'} ({place})" + (f": {repro.title}" if repro else ""),
        rows=[
            (f"{row[0]} {row[1]}".strip(), case.role or "" if case else "")
            for row, case in zip(rows, cases, strict=True)
        ],
        columns=[(table.matrix.ranges(run), key) for key, run in alike(versions, words)],
        symptoms=[s for s in repro.symptoms.values() if s.name in shown] if repro else [],
    )


def explain_symptom(symptom: Symptom) -> str:
    ending = symptom.type or ("timeout" if symptom.timeout else f"signal {symptom.signal}")
    return f"{symptom.effect.replace('-', ' ')}: {symptom.summary or ending}"
