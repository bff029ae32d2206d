"""Commands for the next report: explain, bisect and new."""

import json as json_
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.envs import index
from tfrepro.model import SCHEMA, Observation
from tfrepro.report import explanation
from tfrepro.results.suite import Suite
from tfrepro.run import plan
from tfrepro.run.runner import Runner
from tfrepro.triage import bisect as bisection
from tfrepro.triage import bisect_report, logs
from tfrepro.triage.explain import explain as find_symptoms
from tfrepro.util import decoding
from tfrepro.util.errors import BadInput, CannotRun, Exit


def explain(
    file: Annotated[Path, Argument(help="A pasted error or a whole log; - is stdin.")],
    tf: Annotated[
        str | None, Option("--tf", metavar="RELEASE", help="Default: the one that the text names.")
    ] = None,
    results: opt.Results = None,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Say which repro an error is, and what works on that release."""
    found = opt.open_suite(suite)
    text = logs.unwrap(decoding.read_input(file, "Keep the end, as with `tail -c 1M`."))
    if not text.strip():
        raise BadInput(f"{file} is empty", "Give the error or the log as text.")
    version = found.one_release(tf) if tf else _release_in(text, found)
    matches = find_symptoms(found.catalog, text)
    if matches:
        table = found.table(results, repros=[match.repro.name for match in matches])
        if version:  # of equally good matches, prefer those that this release really has
            matches.sort(
                key=lambda m: (
                    not m.certain,
                    not explanation.showing(table, m.repro, m.symptom, version),
                )
            )
    if json:
        listing = [
            {
                "repro": match.repro.name,
                "symptom": match.symptom.name,
                "workarounds": [
                    case.name
                    for case in explanation.workarounds(table, match.repro, match.symptom, version)
                ],
                "certain": match.certain,
            }
            for match in matches
        ]
        print(json_.dumps({"schema": SCHEMA, "matches": listing, "tensorflow": version}))
    elif matches:
        texts = (
            explanation.describe(table, m.repro, m.symptom, version, m.certain) for m in matches
        )
        output.say("\n\n".join(map("\n".join, texts)))
    else:
        output.say("Nothing matched: no failure in the catalog has this error.")
        output.say("Paste the whole traceback, or draft a repro: tfrepro new NAME --from FILE")
    raise typer.Exit(Exit.OK if matches else Exit.DIFFERS)


def _release_in(text: str, suite: Suite) -> str | None:
    """The first listed release that the text names; else the first of any kind."""
    minors = suite.matrix.minors
    named = [minors[name][-1] if name in minors else name for name in logs.releases_named(text)]
    return next((v for v in named if v in suite.matrix.releases), named[0] if named else None)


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
    deps: opt.DepsOption = "release-day",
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
        packages=opt.requirements(with_),
        env=opt.variables(env),
        deps=deps,
        timeout=opt.seconds(timeout),
        jobs=opt.job_count(jobs, device),
        fresh=True,
        use_cache=not no_cache,
    )
    try:
        pattern = None if match is None else re.compile(match)
    except re.error as error:
        raise BadInput(f"--match {match!r} is not a regex: {error}", "Escape ( [ and *.") from None
    found = opt.open_suite(suite)
    trusted = trust or backend == "docker"
    targets = plan.choose_targets(
        lambda: found.catalog, [script], trusted=trusted, note=output.note
    )
    if len(targets) > 1:
        raise BadInput(f"{script} has several cases", f"Name one: {script}/{targets[0][1].name}")
    candidates = found.matrix.select(tf or ["all"], index.versions)
    if len(candidates) < 2:
        raise BadInput("bisecting needs two releases or more", "Give a range: --tf '>=2.14,<2.18'")

    behaviour = bisection.Behaviour(targets[0][0], pattern)
    with output.progress() as progress:

        def observe(versions: Sequence[str], packages: tuple[str, ...]) -> list[Observation]:
            trial = replace(options, packages=options.packages + packages)
            todo = plan.make_jobs(targets, [(v, device) for v in versions], trial, found.matrix)
            done = Runner(found, trial, progress).run(todo)
            if done.interrupted:
                raise KeyboardInterrupt
            return done.observations

        result = bisection.bisect(candidates, observe, behaviour, swap=not no_swap)
    if json:
        print(json_.dumps(bisect_report.as_json(result)))
    else:
        sys.stdout.write(
            bisect_report.as_markdown(
                result, behaviour, targets[0][1], found.matrix, options.variant
            )
        )
    if len(result.tested) < 2:
        reason = next(iter(result.skipped.values()))
        raise CannotRun(f"the script ran on fewer than two releases: {reason}")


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
        title, posts = GitHub(output.note).thread(source)
        report = draft.Report("\n\n".join(posts), title, source.partition("#")[0].partition("?")[0])
    elif source is not None:
        report = draft.Report(
            decoding.read_input(Path(source), "Keep only the report's code and error.")
        )
        if not report.text.strip() or "\0" in report.text:
            raise BadInput(f"{source} holds no text", "Give an issue's Markdown, or its URL.")
    text = logs.unwrap(report.text)
    known = dict.fromkeys(match.repro.name for match in find_symptoms(found.catalog, text))
    known |= {repro.name: None for repro in found.catalog.values() if report.url in repro.issues}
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
