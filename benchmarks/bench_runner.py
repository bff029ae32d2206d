"""The runner, beside plain nox and beside the floor."""

import json
import re
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from tfrepro.envs import index
from tfrepro.envs.backends import script_variables
from tfrepro.envs.locks import Locks
from tfrepro.model.places import Place
from tfrepro.model.verdicts import applies
from tfrepro.results import suite
from timing import HERE, TFREPRO, Row, caller_env, timed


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
