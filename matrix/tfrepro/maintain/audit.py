"""What the published results must prove, and what they fail to."""

from collections.abc import Iterator
from itertools import pairwise

from tfrepro.envs.locks import Locks, Spec
from tfrepro.model import Case, Repro
from tfrepro.model.verdicts import applies
from tfrepro.results.suite import Suite
from tfrepro.results.table import Table, no_workaround_reason

Fault = tuple[str, str, str]
"""The subject, what is wrong with it, and the release."""


def problems(suite: Suite, table: Table) -> list[str]:
    """One line for each fault, with its releases merged. Only CPU cells are required."""
    matrix = table.matrix
    versions = [v for v in matrix.stable if not matrix.rule_for(v, "cpu").unavailable]
    faults: dict[tuple[str, str], list[str]] = {}
    found = list(_locks(suite, table, versions))
    for repro in table.catalog.values():
        if not repro.draft:
            found += _reports(table, repro)
            for case in repro.cases.values():
                applicable = [version for version in versions if applies(case, version, "cpu")]
                found += _cells(table, repro, case, applicable)
                found += _change_points(table, repro, case, applicable)
    for subject, fault, version in found:
        faults.setdefault((subject, fault), []).append(version)
    return [
        f"{subject} on {', '.join(matrix.ranges(where))}: {fault}"
        for (subject, fault), where in faults.items()
    ]


def _locks(suite: Suite, table: Table, versions: list[str]) -> Iterator[Fault]:
    locks = Locks(suite.file("matrix/locks"), table.matrix)
    specs = (Spec(version=version) for version in versions)
    current = {spec.version: locks.get(spec).id for spec in specs if locks.path(spec).exists()}
    yield from (("the matrix", "has no CPU lock", v) for v in versions if v not in current)
    for cell in table.cells:
        item = cell.observation
        plain = item.device == "cpu" and cell.case and not cell.case.packages
        if plain and item.environment and item.environment.lock != current.get(item.tensorflow):
            yield "the results", "were not measured with the committed lock", item.tensorflow


def _reports(table: Table, repro: Repro) -> Iterator[Fault]:
    for version in repro.reported_on:
        if not any(table.failing(repro, version, device) for device in ("cpu", "gpu")):
            yield repro.name, "is reported there, but no trigger fails", version


def _cells(table: Table, repro: Repro, case: Case, versions: list[str]) -> Iterator[Fault]:
    name = f"{repro.name}/{case.name}"
    for version in versions:
        cell = table.get(repro, case, version)
        if cell is None or not cell.settled:
            yield name, f"is {table.state(repro, case, version).replace('-', ' ')}", version
        elif not cell.expected:
            yield name, f"is {cell.label}, but {cell.expectation or 'nothing'} is expected", version
        elif case.role == "trigger" and cell.symptom:
            helped = table.verified(repro, version, trigger=case.name)
            if not helped and not no_workaround_reason(case, version):
                yield name, "fails with no verified workaround and no stated reason", version


def _change_points(table: Table, repro: Repro, case: Case, versions: list[str]) -> Iterator[Fault]:
    cells = [cell for v in versions if (cell := table.get(repro, case, v)) and cell.settled]
    for pair in pairwise(cells):
        for item in (cell.observation for cell in pair if pair[0].label != pair[1].label):
            if item.mode != "fresh":
                fault = "is beside a change point, but was forked; run it with --confirm"
                yield f"{repro.name}/{case.name}", fault, item.tensorflow
