"""What the published results must prove, and what they fail to."""

from collections.abc import Iterable, Iterator

from tfrepro.catalog.releases import Matrix
from tfrepro.model.claims import Case, Repro
from tfrepro.model.places import Place, version_key
from tfrepro.model.verdicts import Cell
from tfrepro.report import words
from tfrepro.results import proof
from tfrepro.results.answers import Answer
from tfrepro.results.history import KERAS, History
from tfrepro.results.suite import Suite
from tfrepro.results.table import Table

Fault = tuple[str, str, Place]
"""The subject, what is wrong with it, and where."""


def problems(suite: Suite, table: Table) -> list[str]:
    """What is measured must be right. A cell that is not measured is left for `sweep`.

    A library's suite has few places, and must have them all.
    """
    matrix = table.matrix
    places = suite.required_places()
    faults = [
        ("the matrix", "has no CPU lock", p) for p in places if not suite.locks.is_committed(p)
    ]
    for repro in table.catalog.values():
        if not repro.draft:
            history = History(table, repro)
            faults += (f for f in unreproduced(history) if not suite.borrows or f[2] in places)
            for case in repro.cases.values():
                faults += _gaps(table, repro, case, places, suite.borrows)
            for place in [*places, *table.places("release-day", "gpu")]:
                faults += _cells(history, place)
    for cell, why in forked(table):
        fault = f"{why}, but was forked; `tfrepro sweep` confirms it"
        faults.append((name(cell), fault, cell.observation.place))
    return lines(matrix, faults)


def lines(matrix: Matrix, faults: Iterable[Fault]) -> list[str]:
    """One line for each fault, with its places merged."""
    merged: dict[tuple[str, str], list[Place]] = {}
    for subject, fault, place in faults:
        merged.setdefault((subject, fault), []).append(place)
    return [
        f"{subject} on {matrix.where(places)}: {fault}"
        for (subject, fault), places in merged.items()
    ]


def name(cell: Cell) -> str:
    return f"{cell.observation.repro}/{cell.observation.case}"


def forked(table: Table) -> Iterator[tuple[Cell, str]]:
    """The cells that needed a fresh process and did not get one, and why they needed it."""
    present = {cell.observation.repro for cell in table.cells}
    for repro in (table.catalog[name] for name in table.catalog if name in present):

        def observed(case: Case, place: Place, repro: Repro = repro) -> str | None:
            cell = table.get(repro, case, place)
            return cell.label if cell and cell.settled else None

        for series in table.matrix.all_series:
            places = table.matrix.places(series)
            for case in repro.cases.values():
                needed = proof.must_be_fresh(repro, case, series, places, observed)
                for place, why in needed.items():
                    if (cell := table.get(repro, case, place)) and cell.observation.mode != "fresh":
                        yield cell, why


def unreproduced(history: History) -> Iterator[Fault]:
    """The installs that the threads name, and on which the repro does not fail."""
    for version in set(history.repro.reported_on).difference(words.unconfirmed(history)):
        answers = history.of_release(version)
        if not any(answer.failures for answer in answers):
            why = "no trigger fails" if answers else "was not measured"
            yield history.repro.name, f"is reported there, but {why}", Place(version)
    on_keras = {answer.place.keras: answer for answer in history.measured(KERAS)}
    for keras in history.repro.reported_keras:
        if (answer := on_keras.get(keras)) and answer.status == "ok":
            yield history.repro.name, "is reported there, but no trigger fails", answer.place


def _gaps(
    table: Table, repro: Repro, case: Case, places: list[Place], needs_all: bool
) -> Iterator[Fault]:
    """The places that a case lacks, if it needs all, or has not been measured on any."""
    states = {
        p: table.state(repro, case, p) for p in places if table.matrix.includes(repro, case, p)
    }
    lacking = {place: state for place, state in states.items() if state in ("not-run", "stale")}
    if needs_all or len(lacking) == len(states):
        for place, state in lacking.items():
            yield f"{repro.name}/{case.name}", f"is {state.replace('-', ' ')}", place


def _cells(history: History, place: Place) -> Iterator[Fault]:
    table, repro = history.table, history.repro
    for case in repro.cases.values():
        subject, cell = f"{repro.name}/{case.name}", table.get(repro, case, place)
        if not (cell and cell.current and table.matrix.includes(repro, case, place)):
            continue
        if not cell.settled:
            fault = f"fails with {cell.label}, which no symptom names"
            yield subject, fault if cell.state == "unmatched" else f"is {cell.state}", place
        elif place.is_release_day and not cell.expected:
            wanted = f"{cell.expectation} is expected"
            unblessed = "nothing is expected; check it, then `tfrepro bless`"
            yield (
                subject,
                f"is {cell.label}, but {wanted if cell.expectation else unblessed}",
                place,
            )
    answer = history.at(place)
    # A workaround that is blocked needs the other repro's fix first. One not measured may yet pass.
    open_fixes = [cell.case for cell in answer.blocked if cell.case]
    open_fixes += answer.unknown
    for finding in answer.failures:
        undecided = any(finding.case.name in case.fixes for case in open_fixes)
        mended = finding.workarounds or finding.no_workaround or _passes_later(history, answer)
        if not (mended or undecided):
            fault = "fails with no verified workaround and no stated reason"
            yield f"{repro.name}/{finding.case.name}", fault, place


def _passes_later(history: History, failing: Answer) -> bool:
    """Whether a newer TensorFlow or Keras was seen to be without the failure."""

    def age(answer: Answer) -> tuple[object, ...]:
        return (version_key(answer.place.tensorflow), version_key(answer.keras or "0"))

    return any(
        other.status == "ok"
        and other.place.device == failing.place.device
        and age(other) > age(failing)
        for other in history.everywhere()
    )
