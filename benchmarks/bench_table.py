"""The commands that only read results, on a made-up catalog of any size."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import HERE, TFREPRO, Row, Timed, caller_env, timed

_FAILURES = "350"


def _answers(work: Path) -> Iterator[Row]:
    """One answer from a catalog filled up with copies, beside the same from the real one."""
    root, error = work / "large", work / "error.txt"
    subprocess.run([sys.executable, HERE / "synthetic.py", "unlike", root, _FAILURES], check=True)
    error.write_text("tensorflow==2.16.2\nTypeError: Could not locate function 'mse'.\n")

    def median(*words: object) -> Timed:
        tries = [timed(str(words[0]), [*TFREPRO, *words], caller_env(work)) for _ in range(5)]
        return sorted(tries, key=lambda run: run.seconds)[2]

    for words in (("comment", "zero-step-logs"), ("explain", error)):
        real, large = median(*words), median(*words, "--suite", root)
        yield (
            f"`{words[0]}` among {_FAILURES} failures",
            f"{large.seconds:.2f} s, {large.megabytes:.0f} MB, against {real.seconds:.2f} s",
            "under 1 s, 100 MB",
            large.seconds < 1 and large.megabytes < 100,
        )


def rows(work: Path, jobs: int) -> Iterator[Row]:
    yield from _answers(work)
    env, runs = caller_env(work), {}
    for cases in (100, 1000):
        root = work / f"synthetic-{cases}"
        # In another process, because a child's peak memory starts from its parent's.
        subprocess.run(
            [sys.executable, HERE / "synthetic.py", "cases", root, str(cases)], check=True
        )
        command = [*TFREPRO, "table", "--suite", root]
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
