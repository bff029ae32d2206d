"""The list of failures that the newest install still has, and the text for reporting each."""

from tfrepro.model.claims import OK
from tfrepro.report import details, words
from tfrepro.report import markdown as md
from tfrepro.results.answers import Answer
from tfrepro.results.history import History
from tfrepro.results.table import Table

_NOT_BUGS = {
    "by-design": "This is intended, so it suits a request for documentation or a better message.",
    "user-error": "The fault is the caller's, so it suits a request for a better message.",
    "breaking-change": "This was changed on purpose, so it suits a request for a migration hint.",
}


def still_failing(table: Table, pasts: list[History]) -> str:
    newest = {past: past.newest() for past in pasts}
    failing = {past: answer for past, answer in newest.items() if answer.failures}
    keras = next((a.keras for a in newest.values() if a.keras and a.place.device == "cpu"), None)
    install = f"TensorFlow {table.matrix.stable[-1]}" + (f" with Keras {keras}" if keras else "")
    parts = [
        f"# Still failing in {install}",
        f"{len(failing)} of the catalog's {len(pasts)} failures are present in the newest "
        "release with the newest Keras. The page of each has text for an upstream report.",
        md.rows(
            ["Failure", "Kind", "What happens", "Measured on"],
            (
                [
                    f"{md.anchor(past.repro.name)}[{md.prose(past.repro.title)}]"
                    f"(failures/{past.repro.name}.md#for-an-upstream-report)",
                    past.repro.kind.replace("-", " "),
                    words.verdict(answer),
                    md.text(words.install(answer, table.matrix)),
                ]
                for past, answer in failing.items()
            ),
        ),
    ]
    fixed = [
        [md.prose(past.repro.title), f"`pip install keras=={answer.keras}`"]
        for past in pasts
        if past not in failing and (answer := past.fixed_by_keras())
    ]
    if fixed:
        parts += ["A Keras release has fixed these:", md.rows(["Failure", "First fixed by"], fixed)]
    return "\n\n".join(parts)


def report(past: History) -> list[str]:
    """The last section of a failure's page, if the newest install still has the failure."""
    answer = past.newest()
    if not answer.failures:
        return []
    advice = "Look at the sources first: adding to an open thread is better than filing again."
    return [
        "## For an upstream report",
        f"{_NOT_BUGS.get(past.repro.kind, '')} {advice}".strip(),
        md.fenced(_report(past, answer), "markdown"),
    ]


def _report(past: History, answer: Answer) -> str:
    """Built on the trigger with the worst symptom."""
    repro, matrix, worst = past.repro, past.table.matrix, answer.symptoms[0]
    finding = next(finding for finding in answer.failures if finding.symptom is worst)
    case, item = finding.case, finding.cell.observation

    def where(label: str) -> str:
        places = past.where(lambda a: any(c.case is case and c.label == label for c in a.cells))
        return words.where(places, matrix)

    about = f"TensorFlow {words.install(answer, matrix)}"
    if environment := item.environment:
        numpy = environment.packages.get("numpy", "absent")
        about += f"; NumPy {numpy}, Python {environment.python}, {environment.platform}"
    parts = [
        f"### {md.prose(repro.title)}",
        f"{about}.",
        f"**Expected:** {md.prose(case.summary)}",
        md.fenced(case.source, "python"),
        f"**Observed:** {md.prose(worst.summary)}",
        md.fenced(details.gist(item.result, 500)),
        f"**Cause:** {md.prose(repro.cause)}",
        f"**Releases:** the script does this on {where(worst.name)}."
        + (f" It passes on {passing}." if (passing := where(OK)) else ""),
    ]
    for fix in finding.workarounds[:1]:
        parts += [
            f"**Workaround:** {md.prose(fix.summary)}",
            md.fenced(fix.paste, fix.paste_language),
            f"Cost: {md.prose(fix.cost)}",
        ]
    return "\n\n".join(parts)
