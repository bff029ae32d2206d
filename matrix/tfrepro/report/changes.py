"""`table --changes`: what breaks, is fixed or changes between two places."""

import textwrap
from collections.abc import Iterator, Sequence

from tfrepro.model.claims import Repro
from tfrepro.model.places import Place
from tfrepro.report import markdown as md
from tfrepro.report import words
from tfrepro.results.answers import Answer, answer
from tfrepro.results.changes import Change
from tfrepro.results.table import Table


def _state(found: Answer) -> str:
    names = ", ".join(symptom.name for symptom in found.symptoms)
    return words.verdict(found) + (f" ({names})" if names else "")


def _remedy(change: Change) -> str:
    after = change.after
    if change.kind == "unknown":
        return f"Measure it: `{(change.before if after.measured else after).command}`"
    if not after.failures:
        return ""
    for case in after.workarounds()[:1]:
        return f"Workaround {case.name}: " + (f"`{case.command}`" if case.command else case.summary)
    reasons = dict.fromkeys(filter(None, (finding.no_workaround for finding in after.failures)))
    return " ".join(["No workaround is verified.", *reasons])


def heading(table: Table, repros: Sequence[Repro], first: Place, second: Place) -> str:
    def install(place: Place) -> str:
        answers = [answer(table, repro, place) for repro in repros]
        known = (found for found in answers if found.measured)
        return words.install(next(known, answers[0]), table.matrix) if answers else str(place)

    return f"From {install(first)} to {install(second)}"


def terminal(title: str, changes: Sequence[Change]) -> Iterator[str]:
    def indented(text: str) -> str:
        return textwrap.fill(text, 100, initial_indent=" " * 9, subsequent_indent=" " * 11)

    yield textwrap.fill(title + (":" if changes else ": nothing in the catalog changes."), 100)
    for change in changes:
        repro = change.after.repro
        line = f"{change.kind:<8} {repro.name}: {repro.title}"
        yield "\n" + textwrap.fill(line, 100, subsequent_indent=" " * 11)
        yield indented(f"{_state(change.before)} → {_state(change.after)}")
        if remedy := _remedy(change):
            yield indented(remedy)


def markdown(title: str, changes: Sequence[Change]) -> str:
    if not changes:
        return f"{md.text(title)}: nothing in the catalog changes."
    rows = (
        map(md.prose, (c.after.repro.title, c.kind, _state(c.before), _state(c.after), _remedy(c)))
        for c in changes
    )
    columns = ["Failure", "Change", "Before", "After", "What to do"]
    return f"{md.text(title)}:\n\n{md.rows(columns, map(list, rows))}"


def as_json(changes: Sequence[Change]) -> list[dict[str, object]]:
    return [
        {
            "repro": change.after.repro.name,
            "kind": change.kind,
            "before": change.before.status,
            "after": change.after.status,
            "workarounds": [case.name for case in change.after.workarounds()],
        }
        for change in changes
    ]
