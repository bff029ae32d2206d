"""`tfrepro triage`."""

import json as json_
import re
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.model.shapes import SCHEMA
from tfrepro.report import markdown as md
from tfrepro.results.suite import Suite
from tfrepro.run import plan
from tfrepro.triage import backlog, comment, reports
from tfrepro.triage import draft as drafts
from tfrepro.util import reporter, settings
from tfrepro.util.errors import BadInput, Exit
from tfrepro.util.scrubbing import scrub


def triage(
    sources: Annotated[
        list[str],
        Argument(metavar="REPORT...", help="Markdown, a notebook, an issue's URL, or a folder."),
    ],
    tf: Annotated[
        str | None, Option("--tf", metavar="RELEASE", help="Default: the one that each names.")
    ] = None,
    no_bisect: Annotated[
        bool, Option("--no-bisect", help="Do not look for the release that changed it.")
    ] = False,
    reduce: Annotated[bool, Option("--reduce", help="Add the least code that fails.")] = False,
    draft: Annotated[bool, Option("--draft", help="Also leave a draft, as `new` does.")] = False,
    backend: opt.BackendOption = "venv",
    device: opt.DeviceOption = "cpu",
    timeout: opt.Timeout = None,
    jobs: opt.Jobs = None,
    no_cache: opt.NoCache = False,
    trust: Annotated[
        bool, Option("--trust", help="Run the reports' code outside a container.")
    ] = False,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Run bug reports, and print a verdict and a comment for each. Nothing is posted."""
    if backend != "docker" and not trust:
        raise BadInput(
            "a report's code is a stranger's",
            "Run it with --backend docker, or read it and then add --trust.",
        )
    settings.cache_budget()  # a bad setting is refused now, not after the first install
    found = opt.open_suite(suite)
    if draft:
        found.require_writable("leave a draft")
    request = backlog.Request(
        sources=reports.sources(sources),
        options=plan.Options(
            backend=backend, timeout=opt.seconds(timeout), jobs=jobs, use_cache=not no_cache
        ),
        device=device,
        tensorflow=found.one_release(tf) if tf else None,
        bisect=not no_bisect,
        reduce=reduce,
    )
    try:
        entries = backlog.triage(found, request)
    except KeyboardInterrupt:
        reporter.warn("interrupted. The finished runs are kept, so the same command resumes.")
        raise
    flags = ["--tf", request.tensorflow] if request.tensorflow else []
    flags += ["--device", "gpu"] if device == "gpu" else []
    comments = [comment.comment(entry, flags) for entry in entries]
    if json:
        listed = list(map(comment.as_json, entries, comments))
        print(json_.dumps({"schema": SCHEMA, "reports": listed}))
    elif len(entries) == 1:
        sys.stdout.write(comments[0])
    else:
        for entry, text in zip(entries, comments, strict=True):
            print(f"## {md.code(scrub(entry.source))}\n\n{text}")
        print(f"## All reports\n\n{comment.closing_table(entries)}")
    for entry in entries if draft else ():
        _leave_a_draft(found, entry)
    if any(isinstance(entry.error, BadInput) for entry in entries):
        raise typer.Exit(Exit.BAD_INPUT)
    if any(entry.ruling and entry.ruling.verdict == "not-run" for entry in entries):
        raise typer.Exit(Exit.NOT_RUN)


def _leave_a_draft(suite: Suite, entry: backlog.Entry) -> None:
    if not entry.read:
        return
    issue = re.search(r"([^/]+)/(?:issues|pull)/(\d+)", entry.source)
    stem = "-".join(issue.groups()) if issue else Path(entry.source).stem
    name = re.sub(r"[^a-z0-9]+", "-", stem.lower()).strip("-") or "report"
    try:
        folder = drafts.destination(suite.root / "repros", name)
        drafts.write(folder, drafts.draft(name, entry.read).files)
    except BadInput as error:
        reporter.warn(f"no draft: {error.cause}")
    else:
        reporter.note(f"drafted {folder}")
