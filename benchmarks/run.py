"""Measures the runner beside its baseline, in one run. docs/performance.md explains the method."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfrepro.envs import index
from tfrepro.envs.backends import script_variables
from tfrepro.envs.locks import Locks
from tfrepro.model.places import Place
from tfrepro.model.verdicts import applies
from tfrepro.results import suite
from tfrepro.util import settings

HERE = Path(__file__).parent
TFREPRO = [sys.executable, "-m", "tfrepro"]

Row = tuple[str, str, str, bool]
"""The measure, the figures, the target, and whether it was met."""


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float
    output: str


def timed(label: str, command: list[Any], env: dict[str, str], cwd: Path | None = None) -> Timed:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=env, cwd=cwd, stdout=out, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{label} failed, so there is nothing to compare:\n{errors.read()[-3000:]}")
        print(f"{seconds:7.2f} s  {label}", file=sys.stderr)
        out.seek(0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Timed(seconds, peak, out.read(2_000_000))


def caller_env(work: Path) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return env | {"PATH": path, "TFREPRO_CACHE": str(work / "cache"), "TFREPRO_CACHE_BUDGET": "10G"}


def runner(work: Path, jobs: int) -> Iterator[Row]:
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

    locks, releases, floor = Locks(found.file("matrix/locks"), found.matrix), [], 0.0
    for version in found.matrix.select([]):
        lock = locks.get(Place(version))
        scripts = [str(case.path) for _, case in cases if applies(case, Place(version))]
        python = work / f"cache/envs/{lock.name}-{lock.id}/bin/python"
        variables = script_variables("cpu") | {"HOME": str(work), "TMPDIR": str(work)}
        own = timed(f"floor of {version}", [python, HERE / "floor.py", *scripts], variables, work)
        floor += float(own.output.split()[-1]) / jobs
        releases.append(
            {
                "name": f"tf{version}",
                "python": str(work / f"cache/pythons/python-{lock.python}/bin/python"),
                "install": [
                    "--require-hashes",
                    f"--exclude-newer={lock.as_of}",
                    str(locks.path(lock.place)),
                ],
                "scripts": scripts,
            }
        )

    plan = {"jobs": jobs, "releases": releases, "env": script_variables("cpu")}
    (work / "plan.json").write_text(json.dumps(plan))
    env |= {"BENCH_PLAN": str(work / "plan.json"), "UV_CACHE_DIR": str(work / "uv")}
    env |= {"UV_DEFAULT_INDEX": url} if (url := index.configured_url()) else {}
    nox = [sys.executable, "-m", "nox", "-f", HERE / "baseline.py", "--envdir", work / "nox"]
    plain_cold = timed("baseline, empty cache", nox, env).seconds
    plain = timed("baseline, warm", [*nox, "-R"], env)
    passed = sum(cell["outcome"] == "ok" for cell in json.loads(warm_runs[0].output)["results"])
    if sum(map(int, re.findall(r"passed: (\d+)", plain.output))) != passed:
        sys.exit("The baseline and tfrepro disagree on how many scripts pass.")

    def against(mine: float, other: float, ratio: float) -> str:
        return f"{mine:.1f} s against {other:.1f} s: {ratio:.2f} times"

    gain, cold_gain = plain.seconds / warm, plain_cold / cold
    yield (
        "Warm, against the baseline",
        against(warm, plain.seconds, gain),
        "6 times faster",
        gain >= 6,
    )
    yield (
        "Warm, against the floor",
        against(warm, floor, warm / floor),
        "within 1.3",
        warm <= 1.3 * floor,
    )
    yield "Empty cache", against(cold, plain_cold, cold_gain), "2 times faster", cold_gain >= 2
    yield (
        "Nothing changed",
        f"{cached:.2f} s",
        "under 1 s, no TensorFlow",
        cached < 1 and not started,
    )


def table(work: Path) -> Iterator[Row]:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["runner", "table"])
    parser.add_argument("--jobs", type=int, default=settings.cores())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tfrepro-bench-") as folder:
        rows = [] if arguments.only == "runner" else list(table(Path(folder)))
        rows[:0] = [] if arguments.only == "table" else runner(Path(folder), arguments.jobs)
    print(f"\n{arguments.jobs} jobs\n\n| Measure | Result | Target | |\n|---|---|---|---|")
    for *cells, met in rows:
        print(f"| {' | '.join(cells)} | {'met' if met else 'MISSED'} |")


if __name__ == "__main__":
    main()
