"""The commands that only read results, on a made-up catalog of any size."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import HERE, TFREPRO, Row, caller_env, timed


def rows(work: Path, jobs: int) -> Iterator[Row]:
    env, runs = caller_env(work), {}
    for cases in (100, 1000):
        root = work / f"synthetic-{cases}"
        # In another process, because a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, HERE / "synthetic.py", root, str(cases)], check=True)
        command = [*TFREPRO, "table", "--suite", root, "--results", root / "results"]
        tries = [timed(f"table of {cases} cases", command, env) for _ in range(3)]
        runs[cases] = sorted(tries, key=lambda run: run.seconds)[1]
    small, large = runs[100], runs[1000]
    figures = f"{large.seconds:.2f} s, {large.megabytes:.0f} MB"
    yield (
        "`table` of 1,000 cases",
        figures,
        "under 3 s, 300 MB",
        large.seconds < 3 and large.megabytes < 300,
    )
    growth = large.seconds / small.seconds
    yield "The same, against 100 cases", f"{growth:.1f} times", "about 10 or less", growth <= 12
