"""`tfrepro bisect`."""

import json as json_
import re
import sys
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.envs import index
from tfrepro.model.observations import Observation
from tfrepro.model.places import Place
from tfrepro.run import plan
from tfrepro.run.runner import Runner
from tfrepro.triage import bisect as bisection
from tfrepro.triage import bisect_report
from tfrepro.util import reporter
from tfrepro.util.errors import BadInput, CannotRun


def bisect(
    script: Annotated[str, Argument(help="A script, a notebook, or repro/case.")],
    tf: Annotated[
        list[str] | None, Option("--tf", metavar="RANGE", help="As for run. Default: all.")
    ] = None,
    match: Annotated[
        str | None, Option(metavar="REGEX", help="Follow only this error or output.")
    ] = None,
    no_swap: Annotated[bool, Option("--no-swap", help="Do not try Keras and NumPy swaps.")] = False,
    backend: opt.BackendOption = "venv",
    device: opt.DeviceOption = "cpu",
    with_: opt.With = None,
    env: opt.Env = None,
    deps: opt.Deps = "release-day",
    timeout: opt.Timeout = None,
    jobs: opt.Jobs = None,
    no_cache: opt.NoCache = False,
    trust: opt.Trust = False,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Find the releases where a script's behaviour changes."""
    options = plan.Options(
        backend=backend,
        env=opt.variables(env),
        timeout=opt.seconds(timeout),
        jobs=jobs,
        fresh=True,
        use_cache=not no_cache,
    )
    pins, as_of = opt.requirements(with_), opt.day(deps)
    try:
        pattern = None if match is None else re.compile(match)
    except re.error as error:
        raise BadInput(f"--match {match!r} is not a regex: {error}", "Escape ( [ and *.") from None
    found = opt.open_suite(suite)
    trusted = trust or backend == "docker"
    targets = plan.choose_targets(found.catalog, [script], trusted=trusted)
    if len(targets) > 1:
        raise BadInput(f"{script} has several cases", f"Name one: {script}/{targets[0][1].name}")
    candidates = found.matrix.select(tf or ["all"], index.versions)
    if len(candidates) < 2:
        raise BadInput("bisecting needs two releases or more", "Give a range: --tf '>=2.14,<2.18'")

    behaviour = bisection.Behaviour(targets[0][0], pattern)
    with reporter.progress():

        def observe(versions: Sequence[str], packages: tuple[str, ...]) -> list[Observation]:
            places = [Place(v, device, as_of, pins=pins + packages) for v in versions]
            done = Runner(found, options).run(plan.make_jobs(targets, places, options, found))
            if done.interrupted:
                raise KeyboardInterrupt
            return done.observations

        result = bisection.bisect(candidates, observe, behaviour, swap=not no_swap)
    if json:
        print(json_.dumps(bisect_report.as_json(result)))
    else:
        sys.stdout.write(
            bisect_report.as_markdown(
                result,
                behaviour,
                targets[0][1],
                found.matrix,
                Place("", device, as_of, pins=pins).flags(*options.settings),
            )
        )
    if len(result.tested) < 2:
        reason = next(iter(result.skipped.values()))
        raise CannotRun(f"the script ran on fewer than two releases: {reason}")
