"""Pure functions that name what happened and compare it with what was expected."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from packaging.specifiers import SpecifierSet

from tfrepro.model import (
    OK,
    Case,
    ChangePoint,
    Device,
    Observation,
    Repro,
    Result,
    Symptom,
    version_key,
)
from tfrepro.util.errors import Exit
from tfrepro.util.text import normalise

State = Literal[
    "ok",
    "symptom",  # failed in a way that the manifest names
    "unmatched",  # failed in another way
    "flaky",
    "conflict",
    "stale",
    "not-applicable",
    "not-run",
]


@dataclass(frozen=True, kw_only=True, slots=True)
class Cell:
    """An observation, classified against today's manifest."""

    observation: Observation
    case: Case | None
    state: State
    label: str
    """`ok`, a symptom's name, or a description of an unmatched result."""
    symptom: Symptom | None = None
    expectation: str | None = None
    expected: bool | None = None
    """None where there is nothing to compare: no expectation, no current result, or a flaky one."""

    @property
    def settled(self) -> bool:
        """Whether this is one current, named result: the only kind that supports a claim."""
        return self.state in ("ok", "symptom")


@cache
def in_releases(specifiers: str, version: str) -> bool:
    """Whether `version` is in a specifier set, with a pre-release counted as its final release."""
    return SpecifierSet(specifiers).contains(version_key(version).base_version)


def applies(case: Case, version: str, device: Device) -> bool:
    return case.device in (None, device) and in_releases(case.releases, version)


def expectation(case: Case, version: str, device: Device) -> str | None:
    """The outcome at the latest change point. A GPU follows the CPU until its own first point."""
    reached = {p.device: p.outcome for p in case.expect if _reached(p.since, version)}
    default = OK if case.role in ("workaround", "control") else None
    return reached.get(device) or reached.get("cpu") or default


@cache
def _reached(since: str, version: str) -> bool:
    return version_key(since) <= version_key(version)


def match(repro: Repro | None, result: Result) -> Symptom | None:
    """The first of the repro's symptoms that describes `result`."""
    if repro is None or result.outcome not in ("exception", "signal", "timeout"):
        return None
    text = None
    for symptom in repro.symptoms.values():
        ending = (symptom.type, symptom.signal, symptom.timeout)
        if ending != (result.type, result.signal, result.outcome == "timeout"):
            continue
        if text is None:
            text = normalise(result.message if result.outcome == "exception" else result.log)
        if symptom.message is None or _compiled(symptom.message).search(text):
            return symptom
    return None


_compiled = cache(re.compile)


def describe(result: Result) -> str:
    """A few words for a result, with no manifest's help."""
    match result.outcome:
        case "exception":
            return result.type or "exception"
        case "signal":
            return f"signal {result.signal}"
        case "exit":
            return f"exit {result.exit_code}"
        case outcome:
            return outcome


def label(repro: Repro | None, result: Result) -> str:
    symptom = match(repro, result)
    return symptom.name if symptom else describe(result)


def is_stale(case: Case, observation: Observation) -> bool:
    return (observation.script, observation.setup) != (case.script_hash, case.setup_hash)


def judge(repro: Repro | None, observation: Observation) -> Cell:
    """Classify an observation. One whose case has left the catalog is stale."""
    result, version, device = observation.result, observation.tensorflow, observation.device
    case = repro.cases.get(observation.case) if repro else None
    symptom = match(repro, result)
    name = symptom.name if symptom else describe(result)
    wanted = expectation(case, version, device) if case else None
    expected = None
    state: State
    if case and not applies(case, version, device):
        state, name, symptom, wanted = "not-applicable", "not-applicable", None, None
    elif not result.measured:
        state = "not-applicable" if result.outcome == "not-applicable" and not case else "not-run"
        name = state
    elif observation.repro and (case is None or is_stale(case, observation)):
        state = "stale"
    elif observation.others and len(names := _labels(repro, observation)) > 1:
        state = "conflict" if observation.conflict else "flaky"
        if observation.conflict or (wanted is not None and wanted not in names):
            expected = False
    elif symptom or result.outcome == OK:
        state = "symptom" if symptom else "ok"
        expected = None if wanted is None else name == wanted
    else:
        state = "unmatched"
        expected = False if case else None
    return Cell(
        observation=observation,
        case=case,
        state=state,
        label=name,
        symptom=symptom,
        expectation=wanted,
        expected=expected,
    )


def _labels(repro: Repro | None, observation: Observation) -> set[str]:
    return {label(repro, result) for result in (observation.result, *observation.others)}


def exit_code(cells: Iterable[Cell]) -> Exit:
    """A changed outcome outranks a cell that could not run."""
    code = Exit.OK
    for cell in cells:
        if cell.expected is False:
            return Exit.DIFFERS
        if cell.state == "not-run":
            code = Exit.NOT_RUN
    return code


def change_points(case: Case, device: Device, observed: Mapping[str, str]) -> list[ChangePoint]:
    """The fewest points for `device` that agree with `observed` and keep the unobserved ones."""
    anchors = {p.since: p.outcome for p in case.expect if p.device == device} | dict(observed)
    inherited = Case(
        name=case.name,
        path=case.path,
        source="",
        role=case.role,
        expect=tuple(p for p in case.expect if p.device != device and p.device == "cpu"),
    )
    points: list[ChangePoint] = []
    for version in sorted(anchors, key=version_key):
        before = points[-1].outcome if points else expectation(inherited, version, device)
        if anchors[version] != before:
            points.append(ChangePoint(since=version, outcome=anchors[version], device=device))
    return points
