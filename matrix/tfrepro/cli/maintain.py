"""Commands that change a suite or a results folder: bless, lock, merge and publish."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.model import Device
from tfrepro.model.verdicts import exit_code
from tfrepro.report import details, terminal
from tfrepro.results.store import Store
from tfrepro.results.table import Table
from tfrepro.run import plan, shards
from tfrepro.util.errors import BadInput, Exit
from tfrepro.util.text import plural


def bless(
    targets: Annotated[
        list[str] | None, Argument(help="A repro or repro/case. Default: the catalog.")
    ] = None,
    tf: opt.Tf = None,
    results: opt.Results = None,
    suite: opt.SuiteOption = None,
) -> None:
    """Write observed outcomes into the manifests, keeping comments."""
    from tfrepro.maintain import bless as blessing

    found = opt.open_suite(suite)
    found.require_writable("bless")
    chosen = plan.choose_targets(
        lambda: found.catalog, targets or list(found.catalog), trusted=True
    )
    cases = [(repro, case) for repro, case in chosen if repro]
    if len(cases) < len(chosen):
        raise BadInput("a loose script has no manifest to bless", "Name a repro or repro/case.")
    done = blessing.bless(found.table(results, tf), cases)
    for change in done.changes:
        output.say(change)
    for refusal in done.refusals:
        output.warn(f"not blessed: {refusal}")
    if not done.measured and not done.refusals:
        raise BadInput("there are no current results to bless", "Run `tfrepro run` first.")
    output.say(f"{plural(len(done.changes), 'case')} changed, from {plural(done.measured, 'cell')}")
    raise typer.Exit(Exit.DIFFERS if done.refusals else Exit.OK)


def lock(
    tf: opt.Tf = None,
    device: Annotated[
        Device | None, Option(help="Default: cpu, and without --tf also gpu for each minor.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Resolve existing locks again.")] = False,
    suite: opt.SuiteOption = None,
) -> None:
    """Find releases on the index and write their locks."""
    from tfrepro.maintain.lock import relock

    found = opt.open_suite(suite)
    found.require_writable("write locks")
    if not (found.root / "matrix/matrix.toml").exists():
        raise BadInput(
            f"{found.root} borrows the bundled matrix, so it has no locks of its own",
            "Copy matrix/matrix.toml and matrix/locks into it first.",
        )
    failures = relock(found, tf or [], device, force, output.note)
    for failure in failures:
        output.show_error(failure)
    output.say(f"{plural(len(failures), 'lock')} failed" if failures else "the locks are complete")
    raise typer.Exit(Exit.NOT_RUN if failures else Exit.OK)


def merge(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="The shards' results.")],
    results: Annotated[Path, Option(metavar="DIR", help="What it holds already is joined too.")],
    suite: opt.SuiteOption = None,
) -> None:
    """Join the results of shards. A lost shard exits 3, and conflicting results exit 1."""
    found = opt.open_suite(suite)
    missing = [folder for folder in folders if not folder.is_dir()]
    items = [
        item
        for folder in {*folders, results}
        for item in (*Store(folder, output.warn).read(), *shards.planned(folder))
    ]
    if not items:
        names = ", ".join(map(str, folders))
        raise BadInput(
            f"there are no results in {names}", "Give folders of `tfrepro run --results`."
        )
    for folder in missing:
        output.warn(f"there is no folder {folder}, so it counts as a lost shard")
    merged = shards.merge(found.catalog, items)
    Store(results).replace(merged)
    table, console = Table(found.catalog, found.matrix, merged), output.stdout()
    details.show(table, console, {})
    terminal.show(table, console)
    console.print(terminal.tally(table, 0))
    raise typer.Exit(exit_code(table.cells) or (Exit.NOT_RUN if missing else Exit.OK))


def publish(
    results: Annotated[Path | None, Option(metavar="DIR", help="Default: the local ones.")] = None,
    suite: opt.SuiteOption = None,
) -> None:
    """Add results to matrix/results, regenerate the pages, and list what is still unproven."""
    from tfrepro.maintain import audit
    from tfrepro.report import pages
    from tfrepro.results import evidence

    found = opt.open_suite(suite)
    found.require_writable("publish")
    new = found.observations(results) if results else found.local.read()
    kept = evidence.publishable(found, found.over_published(new))
    found.published.replace(kept)
    table = Table(found.catalog, found.matrix, kept)
    for path in pages.write(found.root, table):
        output.note(f"wrote {path}")
    problems = audit.problems(found, table)
    for problem in problems:
        output.warn(problem)
    output.say(f"published {plural(len(kept), 'cell')}; {plural(len(problems), 'problem')} left")
    raise typer.Exit(Exit.DIFFERS if problems else Exit.OK)
