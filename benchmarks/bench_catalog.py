"""A warm run of the whole catalog on the newest release, beside plain nox and the floor."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from rivals import Rivals, faster, require_agreement, within
from tfrepro.model.claims import Case, Repro
from tfrepro.model.places import Place
from tfrepro.model.verdicts import expectation
from tfrepro.results import suite
from timing import TFREPRO, Row, caller_env, timed


def _hangs(repro: Repro, case: Case, place: Place) -> bool:
    """Such a script takes its time limit, however it is run."""
    symptom = repro.symptoms.get(expectation(case, place) or "")
    return bool(symptom and symptom.timeout)


def rows(work: Path, jobs: int) -> Iterator[Row]:
    found, env = suite.find(), caller_env(work)
    newest = found.matrix.stable[-1]
    cases = {
        f"{repro.name}/{case.name}": case
        for repro in found.catalog.values()
        for case in repro.cases.values()
        if not (repro.draft or case.packages or _hangs(repro, case, Place(newest)))
        if case.is_measured_on(newest)
    }
    run = [*TFREPRO, "run", f"--tf={newest}", f"--jobs={jobs}", "--no-cache", "--json"]
    timed("tfrepro, installing", [*run, next(iter(cases))], env)
    runs = [timed("tfrepro, warm", [*run, *cases], env) for _ in range(3)]
    warm = statistics.median(run.seconds for run in runs)

    rivals = Rivals(found, list(cases.values()), [newest], work, jobs)
    floor = rivals.floor()
    Rivals(found, [], [newest], work, jobs).plain_nox("installing, with no script")
    plain = rivals.plain_nox("warm", "-R")
    require_agreement(runs[0], plain)

    yield faster("The whole catalog, against the baseline", warm, plain.seconds, 14)
    yield within("The whole catalog, against the floor", warm, floor, 1.15)
