"""The runner on the founding failures, beside plain nox and beside the floor."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from rivals import Rivals, faster, require_agreement, within
from tfrepro.results import suite
from timing import TFREPRO, Row, caller_env, timed


def rows(work: Path, jobs: int) -> Iterator[Row]:
    found, env = suite.find(), caller_env(work)
    repros = [found.catalog[name] for name in found.matrix.featured]
    cases = [(r, case) for r in repros for case in r.cases.values() if not case.packages]
    ours = [*TFREPRO, "run", *(f"{r.name}/{case.name}" for r, case in cases), f"--jobs={jobs}"]

    cold = timed("tfrepro, empty cache", ours, env).seconds
    warm_runs = [timed("tfrepro, warm", [*ours, "--no-cache", "--json"], env) for _ in range(3)]
    warm = statistics.median(run.seconds for run in warm_runs)
    cached = statistics.median(timed("tfrepro, unchanged", ours, env).seconds for _ in range(5))
    reused = json.loads(timed("tfrepro, unchanged", [*ours, "--json"], env).output)["results"]
    started = any(not cell["cached"] for cell in reused if cell["outcome"] != "not-applicable")

    rivals = Rivals(found, [case for _, case in cases], found.matrix.select([]), work, jobs)
    floor = rivals.floor()
    plain_cold, plain = rivals.plain_nox("empty cache"), rivals.plain_nox("warm", "-R")
    require_agreement(warm_runs[0], plain)

    yield faster("Warm, against the baseline", warm, plain.seconds, 6)
    yield within("Warm, against the floor", warm, floor, 1.3)
    yield faster("Empty cache", cold, plain_cold.seconds, 2)
    yield (
        "Nothing changed",
        f"{cached:.2f} s",
        "under 1 s, no TensorFlow",
        cached < 1 and not started,
    )
