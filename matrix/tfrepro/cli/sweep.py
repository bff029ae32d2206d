"""`tfrepro sweep`."""

import json as json_
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.installs import searching
from tfrepro.maintain import audit, gaps, lock, publish
from tfrepro.maintain.gaps import Gap
from tfrepro.maintain.sweep import Sweep, unlisted
from tfrepro.model.places import Place
from tfrepro.model.shapes import SCHEMA
from tfrepro.results.suite import Suite
from tfrepro.run.places import Selection
from tfrepro.run.plan import Options
from tfrepro.util import reporter
from tfrepro.util.errors import BadInput, Exit
from tfrepro.util.text import plural

_COMPANIONS = "companions"


def sweep(
    repros: Annotated[
        list[str] | None, Argument(help="A repro or repro/case. Default: the catalog.")
    ] = None,
    tf: opt.Tf = None,
    series: opt.SeriesOption = None,
    device: opt.DeviceOption = "cpu",
    new: Annotated[
        bool, Option("--new", help="First list and lock the index's new releases.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would run, and why.")] = False,
    drop: Annotated[
        bool, Option("--drop", help="Let go of measured cells that no longer belong.")
    ] = False,
    results: Annotated[
        Path | None, Option(metavar="DIR", help="Results to use before anything is run.")
    ] = None,
    jobs: opt.Jobs = None,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Measure what the published results lack or hold stale, confirm it, and publish."""
    found = opt.open_suite(suite)
    if new and dry_run:
        raise BadInput("--new writes locks, and --dry-run writes nothing", "Leave one out.")
    if not dry_run:
        found.require_writable("sweep")
    if _COMPANIONS in opt.series(series):
        if repros or new or results or device != "cpu" or len(opt.series(series)) > 1:
            raise BadInput("the companions are swept on their own", "Give only --tf beside them.")
        _companions(found, found.matrix.select(tf) if tf else [], dry_run, jobs, json)
        return
    targets = gaps.targets(found, repros or [])
    not_run = []
    if new:
        not_run = [error.cause for error in lock.new_releases(found)]
        found = opt.open_suite(suite)
    elif not found.borrows and (news := list(unlisted(found))):
        reporter.warn(f"the matrix lacks {', '.join(news)}; see `tfrepro sweep --new`")
    where = gaps.places(found, Selection(tf=tf or [], series=series or [], device=device))
    work = Sweep(found, targets, where, jobs)
    unwalked = [] if repros else work.unwalked()
    if dry_run:
        _show(found, work.gaps, json)
        if unwalked:
            reporter.note(f"the index of names lacks {found.matrix.where(unwalked)}")
        if not json:
            output.say(_estimate(work) if work.gaps else "nothing to measure")
        return
    if work.gaps:
        reporter.note(_estimate(work))
    done = work.carry_out(drop, found.store(results).read() if results else ())
    if json:
        _show(found, done.ran, json)
    if done.interrupted:
        kept = plural(len(done.measured), "finished cell")
        reporter.warn(f"interrupted; {kept} kept, and none published. The same command resumes.")
        raise typer.Exit(Exit.INTERRUPTED)
    not_run += done.not_run + (work.walk() if unwalked else [])
    for line in (*done.problems, *not_run):
        reporter.warn(line)
    if not json:
        count = len({item.slot for item in done.measured if item.result.measured})
        left = plural(len(done.problems) + len(not_run), "problem")
        output.say(f"measured {plural(count, 'cell')} and published; {left} left")
    raise typer.Exit(Exit.DIFFERS if done.problems else Exit.NOT_RUN if not_run else Exit.OK)


def _companions(
    suite: Suite, releases: list[str], dry_run: bool, jobs: int | None, json: bool
) -> None:
    """Each is a search, whose pairs are known only as it goes."""
    searches, why = searching.missing(suite, releases), gaps.NOT_MEASURED
    if json:
        rows = [{"repro": name, "case": None, "tensorflow": v, "why": why} for v, name in searches]
        print(json_.dumps({"schema": SCHEMA, "cells": rows}))
    else:
        lines = audit.lines(suite.matrix, ((name, why, Place(v)) for v, name in searches))
        output.say("\n".join(lines) or "nothing to measure")
    if not dry_run:
        not_run = searching.measure(suite, searches, Options(jobs=jobs))
        publish.add(suite, [], drop=False)
        for place in not_run:
            reporter.warn(f"{place} was not run")
        raise typer.Exit(Exit.NOT_RUN if not_run else Exit.OK)


def _show(suite: Suite, cells: Sequence[Gap], json: bool) -> None:
    if json:
        rows = [
            {
                "repro": gap.repro.name,
                "case": gap.case.name,
                "tensorflow": gap.place.tensorflow,
                "why": gap.why,
                "device": gap.place.device,
                "series": suite.matrix.series(gap.place),
                "variant": gap.place.flags() or None,
            }
            for gap in cells
        ]
        print(json_.dumps({"schema": SCHEMA, "cells": rows}))
        return
    faults = ((f"{gap.repro.name}/{gap.case.name}", gap.why, gap.place) for gap in cells)
    for line in audit.lines(suite.matrix, faults):
        output.say(line)


def _estimate(work: Sweep) -> str:
    seconds, size = work.estimate()
    places = plural(len({gap.place for gap in work.gaps}), "place")
    minutes = plural(max(1, round(seconds / 60)), "minute")
    return (
        f"{plural(len(work.gaps), 'cell')} at {places}: about {minutes}, "
        f"and up to {size / 1e9:.0f} GB of cache"
    )
