"""What the published results must prove, and what they fail to."""

from collections.abc import Iterable, Iterator

from tfrepro.catalog.releases import Matrix
from tfrepro.model.claims import Case, Repro
from tfrepro.model.places import SERIES, Place
from tfrepro.model.verdicts import Cell
from tfrepro.report import words
from tfrepro.results import history, proof
from tfrepro.results.history import History, Track
from tfrepro.results.suite import Suite
from tfrepro.results.table import Table, belongs

Fault = tuple[str, str, Place]
"""The subject, what is wrong with it, and where."""


def problems(suite: Suite, table: Table) -> list[str]:
    """The suite's required CPU cells must be there. A GPU cell may be missing, but not wrong."""
    matrix = table.matrix
    required = suite.required_places()
    places = [p for p in required if not matrix.rule_for(p.tensorflow, "cpu").unavailable]
    faults = [
        ("the matrix", "has no CPU lock", p) for p in places if not suite.locks.is_committed(p)
    ]
    for repro in table.catalog.values():
        if not repro.draft:
            past = History(table, repro)
            faults += (f for f in _reports(past) if not suite.borrows or f[2] in required)
            for place in [*places, *table.places(*history.GPU)]:
                faults += _cells(past, place)
    for cell, why in _forked(table):
        fault = f"{why}, but was forked; run it with --confirm"
        faults.append((name(cell), fault, cell.observation.place))
    return lines(matrix, faults)


def lines(matrix: Matrix, faults: Iterable[Fault]) -> list[str]:
    """One line for each fault, with its places merged."""
    merged: dict[tuple[str, str], dict[Track, list[Place]]] = {}
    for subject, fault, place in faults:
        track = (matrix.series(place) or "release-day", place.device)
        merged.setdefault((subject, fault), {}).setdefault(track, []).append(place)
    return [
        f"{subject} on {words.where(places, matrix)}: {fault}"
        for (subject, fault), places in merged.items()
    ]


def name(cell: Cell) -> str:
    return f"{cell.observation.repro}/{cell.observation.case}"


def forked_ends(table: Table) -> Iterator[Cell]:
    return (cell for cell, why in _forked(table) if why == proof.AT_AN_END)


def _forked(table: Table) -> Iterator[tuple[Cell, str]]:
    """The cells that needed a fresh process and did not get one."""
    for repro in table.catalog.values():

        def observed(case: Case, place: Place, repro: Repro = repro) -> str | None:
            cell = table.get(repro, case, place)
            return cell.label if cell and cell.settled else None

        for series in SERIES:
            places = table.matrix.places(series)
            for case in repro.cases.values():
                for place, why in proof.must_be_fresh(
                    repro, case, series, places, observed
                ).items():
                    if (cell := table.get(repro, case, place)) and cell.observation.mode != "fresh":
                        yield cell, why


def _reports(past: History) -> Iterator[Fault]:
    for version in set(past.repro.reported_on).difference(words.unconfirmed(past)):
        if not any(answer.failures for answer in past.of_release(version)):
            yield past.repro.name, "is reported there, but no trigger fails", Place(version)


def _cells(past: History, place: Place) -> Iterator[Fault]:
    table, repro = past.table, past.repro
    for case in repro.cases.values():
        subject, cell = f"{repro.name}/{case.name}", table.get(repro, case, place)
        if not belongs(case, place, table.matrix):
            continue
        if cell is None or not cell.settled:
            if place.device == "cpu" or (cell and cell.current):
                yield subject, f"is {table.state(repro, case, place).replace('-', ' ')}", place
        elif place.is_release_day and not cell.expected:
            yield (
                subject,
                f"is {cell.label}, but {cell.expectation or 'nothing'} is expected",
                place,
            )
    answer = past.at(place)
    for finding in answer.failures:
        # Where the workaround is blocked, the other repro's fix comes first.
        blocked = any(c.case and finding.case.name in c.case.fixes for c in answer.blocked)
        if not (finding.workarounds or finding.no_workaround or blocked or past.upgrade(answer)):
            fault = "fails with no verified workaround and no stated reason"
            yield f"{repro.name}/{finding.case.name}", fault, place
