"""What the table says about one repro, in the terms that the pages and the comment share."""

from collections.abc import Iterable
from dataclasses import dataclass

from tfrepro.model import Case, Device, Repro, Symptom, version_key
from tfrepro.model.verdicts import State
from tfrepro.results.table import Status, Table, alike

FAILING: tuple[Status, ...] = ("crash", "hang", "silent", "clear-error")
WORDS: dict[Status, str] = {
    "crash": "crashes",
    "hang": "hangs",
    "silent": "fails silently",
    "clear-error": "fails with a clear error",
    "ok": "not affected",
    "unmatched": "fails in an unrecognised way",
    "conflict": "conflicting results",
    "flaky": "flaky",
    "stale": "stale",
    "not-run": "not run",
    "not-applicable": "not applicable",
}


@dataclass(frozen=True)
class Era:
    """Neighbouring releases on which a repro does the same."""

    versions: list[str]
    span: str
    status: Status
    symptoms: list[Symptom]
    workarounds: list[Case]


def known_versions(table: Table, device: Device = "cpu") -> list[str]:
    """Every stable release, measured or not, and whatever else was measured."""
    return sorted({*table.matrix.stable, *table.versions(device)}, key=version_key)


def span(table: Table, versions: Iterable[str]) -> str:
    return ", ".join(table.matrix.ranges(versions))


def measured(table: Table, repro: Repro, device: Device = "cpu") -> list[str]:
    """The releases on which some trigger ran."""
    return [
        version
        for version in table.versions(device)
        if any(
            table.state(repro, case, version, device) not in ("not-run", "not-applicable")
            for case in repro.with_role("trigger")
        )
    ]


def affected(table: Table, repro: Repro, device: Device = "cpu") -> list[str]:
    return [version for version in table.versions(device) if table.failing(repro, version, device)]


def symptoms(table: Table, repro: Repro, version: str, device: Device = "cpu") -> list[Symptom]:
    """Worst first."""
    seen = {cell.label for cell in table.failing(repro, version, device)}
    found = [symptom for symptom in repro.symptoms.values() if symptom.name in seen]
    return sorted(found, key=lambda symptom: FAILING.index(symptom.effect))


def eras(table: Table, repro: Repro, versions: list[str], device: Device = "cpu") -> list[Era]:
    def behaviour(version: str) -> tuple[Status, tuple[Symptom, ...], tuple[Case, ...]]:
        return (
            table.status(repro, version, device),
            tuple(symptoms(table, repro, version, device)),
            tuple(table.verified(repro, version, device)),
        )

    return [
        Era(run, span(table, run), status, list(shown), list(workarounds))
        for (status, shown, workarounds), run in alike(versions, behaviour)
    ]


def verified_on(table: Table, repro: Repro, case: Case, device: Device = "cpu") -> list[str]:
    cells = (table.get(repro, case, version, device) for version in table.versions(device))
    return [cell.observation.tensorflow for cell in cells if cell and table.is_verified(cell)]


def in_state(
    table: Table, repro: Repro, case: Case, state: State, device: Device = "cpu"
) -> list[str]:
    return [v for v in table.versions(device) if table.state(repro, case, v, device) == state]


def best_workarounds(
    table: Table, repro: Repro, version: str, device: Device = "cpu"
) -> list[Case]:
    """The verified ones, first those that fix most of what fails there."""
    failing = {cell.observation.case for cell in table.failing(repro, version, device)}
    verified = table.verified(repro, version, device)
    return sorted(verified, key=lambda case: -len(failing.intersection(case.fixes)))


def newest_stable(versions: list[str]) -> str:
    return ([v for v in versions if not version_key(v).is_prerelease] or versions)[-1]
