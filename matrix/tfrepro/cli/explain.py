"""`tfrepro explain`."""

import json as json_
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.model.places import Device
from tfrepro.model.shapes import SCHEMA
from tfrepro.report import explanation
from tfrepro.results.history import History
from tfrepro.results.suite import Suite
from tfrepro.triage import logs
from tfrepro.triage.explain import explain as find_symptoms
from tfrepro.util import decoding
from tfrepro.util.errors import BadInput, Exit


def explain(
    file: Annotated[Path, Argument(help="A pasted error or a whole log; - is stdin.")],
    tf: Annotated[
        str | None, Option("--tf", metavar="RELEASE", help="Default: the one that the text names.")
    ] = None,
    keras: Annotated[
        str | None,
        Option("--keras", metavar="VERSION", help="Default: the one that the text names."),
    ] = None,
    device: Annotated[
        Device | None, Option(help="Default: the one that shows the symptom.")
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
    matches = find_symptoms(found.catalog.failures.values(), text)
    table = found.table(results, {match.repro.name for match in matches})
    shown = []
    for match in matches:
        past = History(table, found.catalog[match.repro.name])
        yours = past.for_reader(version, keras, device, match.symptom) if version else None
        seen = bool(yours.showing(match.symptom)) if yours and yours.measured else None
        shown.append((match, past, yours, seen))
    # Of equally good matches, prefer those that this install really has.
    shown.sort(key=lambda item: (not item[0].certain, not item[3]))
    if json:
        listing = [
            {
                "repro": match.repro.name,
                "symptom": match.symptom.name,
                "workarounds": [case.name for case in past.workarounds(match.symptom, yours)],
                "certain": match.certain,
                "seen": seen,
            }
            for match, past, yours, seen in shown
        ]
        document = {"schema": SCHEMA, "matches": listing, "tensorflow": version, "keras": keras}
        print(json_.dumps(document))
    elif matches:
        doubt = "Only a warning matched, and other causes can print it too."
        texts = (
            explanation.describe(past, match.symptom, yours, "" if match.certain else doubt)
            for match, past, yours, _ in shown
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
