"""`tfrepro new`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.triage import logs
from tfrepro.triage.explain import explain as find_symptoms
from tfrepro.util import decoding
from tfrepro.util.errors import BadInput


def new(
    name: Annotated[str, Argument(help="The new folder under repros/.")],
    source: Annotated[
        str | None,
        Option("--from", metavar="FILE_OR_URL", help="An issue's Markdown, or its GitHub URL."),
    ] = None,
    suite: opt.SuiteOption = None,
) -> None:
    """Draft a repro from a bug report, without running any of it."""
    from tfrepro.triage import draft
    from tfrepro.util.github import GitHub

    found = opt.open_suite(suite)
    found.require_writable("add a repro")
    folder = draft.destination(found.root / "repros", name)
    report = draft.Report()
    if source and re.match(r"\w+://", source):
        title, posts = GitHub().thread(source)
        report = draft.Report("\n\n".join(posts), title, source.partition("#")[0].partition("?")[0])
    elif source is not None:
        report = draft.Report(
            decoding.read_input(Path(source), "Keep only the report's code and error.")
        )
        if not report.text.strip() or "\0" in report.text:
            raise BadInput(f"{source} holds no text", "Give an issue's Markdown, or its URL.")
    failures = found.catalog.failures.values()
    text = logs.unwrap(report.text)
    known = dict.fromkeys(match.repro.name for match in find_symptoms(failures, text))
    known |= {repro.name: None for repro in failures if report.url in repro.issues}
    made = draft.draft(name, report)
    draft.write(folder, made.files)

    output.say(f"Drafted {folder}: {', '.join(made.files)}")
    for other in known:
        output.say(
            f"The existing repro {other} already matches this report: tfrepro comment {other}"
        )
    output.say("\nStill missing:\n" + "\n".join(f"  - {gap}" for gap in made.missing))
    listed = [version for version in made.versions if version in found.matrix.releases]
    releases = f" --tf {','.join(listed)},latest" if listed else ""
    output.say(f"\nNext: tfrepro run {name}{releases} --backend docker")
    output.say("Once you have read the script, --trust can replace --backend docker.")
