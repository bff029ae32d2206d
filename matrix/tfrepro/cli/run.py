"""`tfrepro run`: select, build, observe, classify, report."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.model.verdicts import exit_code
from tfrepro.report import data, details, terminal
from tfrepro.results.table import Table
from tfrepro.run import plan
from tfrepro.run.places import Selection
from tfrepro.run.runner import Run
from tfrepro.run.steps import Request, carry_out
from tfrepro.util import reporter
from tfrepro.util.errors import Exit
from tfrepro.util.text import plural


def run(
    targets: Annotated[
        list[str] | None,
        Argument(help="A repro, repro/case, or a script's path. Default: the catalog."),
    ] = None,
    tf: opt.Tf = None,
    keras: opt.Keras = None,
    series: opt.SeriesOption = None,
    backend: opt.BackendOption = "venv",
    device: opt.DeviceOption = "cpu",
    with_: opt.With = None,
    env: opt.Env = None,
    deps: opt.Deps = "release-day",
    timeout: opt.Timeout = None,
    jobs: opt.Jobs = None,
    fresh: Annotated[bool, Option("--fresh", help="A new process for every script.")] = False,
    confirm: Annotated[
        bool,
        Option(
            "--confirm", help="A new process beside each change, and at each verified range's ends."
        ),
    ] = False,
    no_cache: opt.NoCache = False,
    repeat: Annotated[int, Option(min=1, metavar="N", help="Look for flaky outcomes.")] = 1,
    extras: Annotated[
        bool, Option("--extras", help="Include the cases that need extra packages.")
    ] = False,
    trust: opt.Trust = False,
    results: Annotated[Path | None, Option(metavar="DIR", help="Also store results here.")] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Run one part of N.")] = None,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Run repros or scripts on TensorFlow releases, and print the table."""
    request = Request(
        targets=targets or [],
        trusted=trust or backend == "docker",
        extras=extras,
        selection=Selection(
            tf=tf or [],
            keras=keras or [],
            series=opt.series(series),
            device=device,
            as_of=opt.day(deps),
            pins=opt.requirements(with_),
        ),
        options=plan.Options(
            backend=backend,
            env=opt.variables(env),
            timeout=opt.seconds(timeout),
            jobs=jobs,
            fresh=fresh,
            confirm=confirm,
            use_cache=not no_cache,
            repeat=repeat,
        ),
        shard=opt.shard(shard) if shard is not None else None,
        results=results,
    )
    found = opt.open_suite(suite)
    todo, done = carry_out(found, request)
    table = found.table_of(done.observations)
    if json:
        data.write_json(table, sys.stdout, done.cached)
    else:
        flags = [*(["--suite", str(suite)] if suite else []), *(["--trust"] if trust else [])]
        _show(table, todo, done, flags)
    if done.unsaved:
        reporter.error(done.unsaved)
    if done.interrupted:
        kept = plural(len(done.observations), "finished cell")
        reporter.warn(f"interrupted; {kept} of {len(todo)} kept. The same command resumes.")
        raise typer.Exit(Exit.INTERRUPTED)
    raise typer.Exit(exit_code(table.cells) or (Exit.NOT_RUN if done.unsaved else Exit.OK))


def _show(table: Table, todo: list[plan.Job], done: Run, flags: list[str]) -> None:
    console = output.stdout()
    paths = {job.case.script_hash: job.case.path for job in todo if job.repro is None}
    details.show(table, console, paths, flags)
    terminal.show(table, console)
    console.print(terminal.tally(table, len(done.cached)))
