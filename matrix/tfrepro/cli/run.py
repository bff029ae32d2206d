"""`tfrepro run`: select, build, observe, classify, report."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.envs import index
from tfrepro.model.verdicts import exit_code
from tfrepro.report import data, details, terminal
from tfrepro.results.store import Store
from tfrepro.results.table import Table
from tfrepro.run import plan, shards
from tfrepro.run.runner import Runner
from tfrepro.util import settings
from tfrepro.util.errors import Exit
from tfrepro.util.text import plural


def run(
    targets: Annotated[
        list[str] | None,
        Argument(help="A repro, repro/case, or a script's path. Default: the catalog."),
    ] = None,
    tf: opt.Tf = None,
    backend: opt.BackendOption = "venv",
    device: opt.DeviceOption = "cpu",
    with_: opt.With = None,
    env: opt.Env = None,
    deps: opt.DepsOption = "release-day",
    timeout: opt.Timeout = None,
    jobs: opt.Jobs = None,
    fresh: Annotated[bool, Option("--fresh", help="A new process for every script.")] = False,
    confirm: Annotated[
        bool, Option("--confirm", help="A new process on both sides of each change point.")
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
    options = plan.Options(
        backend=backend,
        packages=opt.requirements(with_),
        env=opt.variables(env),
        deps=deps,
        timeout=opt.seconds(timeout),
        jobs=opt.job_count(jobs, device),
        fresh=fresh,
        confirm=confirm,
        use_cache=not no_cache,
        repeat=repeat,
    )
    part = opt.shard(shard) if shard is not None else None
    settings.cache_budget()  # a bad setting is refused now, not after the first install
    found = opt.open_suite(suite)
    chosen = plan.choose_targets(
        lambda: found.catalog,
        targets or [],
        trusted=trust or backend == "docker",
        extras=extras,
        note=output.note,
    )
    places = [(version, device) for version in found.matrix.select(tf or [], index.versions)]
    if results:
        results.mkdir(parents=True, exist_ok=True)
    if part:
        if results:
            shards.write_plan(results, chosen, places, options)
        places = plan.shard(places, *part)
    todo = plan.make_jobs(chosen, places, options, found.matrix)

    with output.progress(len(todo)) as progress:
        store = Store(results, output.warn) if results else None
        done = Runner(found, options, progress, store).run(todo)

    catalog = found.catalog if any(repro for repro, _ in chosen) else {}
    table = Table(catalog, found.matrix, done.observations)
    if json:
        data.write_json(table, sys.stdout, done.cached)
    else:
        console = output.stdout()
        paths = {case.script_hash: case.path for repro, case in chosen if repro is None}
        flags = [*(["--suite", str(suite)] if suite else []), *(["--trust"] if trust else [])]
        details.show(table, console, paths, flags)
        terminal.show(table, console)
        console.print(terminal.tally(table, len(done.cached)))
    if done.unsaved:
        output.show_error(done.unsaved)
    if done.interrupted:
        kept = plural(len(done.observations), "finished cell")
        output.warn(f"interrupted; {kept} of {len(todo)} kept. The same command resumes.")
        raise typer.Exit(Exit.INTERRUPTED)
    raise typer.Exit(exit_code(table.cells) or (Exit.NOT_RUN if done.unsaved else Exit.OK))
