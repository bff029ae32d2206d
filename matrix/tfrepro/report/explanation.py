"""What `explain` prints about a symptom that it has found."""

import textwrap
from collections.abc import Iterator

from tfrepro.model.claims import Case, Symptom
from tfrepro.report import words
from tfrepro.results.answers import Answer
from tfrepro.results.history import History


def field(name: str, value: str) -> str:
    return textwrap.fill(
        value,
        100,
        initial_indent=f"  {name:<12}",
        subsequent_indent=" " * 14,
        break_long_words=False,
        break_on_hyphens=False,
    )


def describe(
    past: History, symptom: Symptom, yours: Answer | None, doubt: str = ""
) -> Iterator[str]:
    """`doubt` says why the match is only possible."""
    repro, matrix = past.repro, past.table.matrix
    seen = past.where(lambda answer: answer.showing(symptom))
    yield textwrap.fill(f"{repro.name}: {repro.title}", 100)
    if doubt:
        yield field("possible", doubt)
    yield field("symptom", f"{symptom.name}, {words.symptom(symptom)}")
    yield field("cause", repro.cause)
    yield field("seen on", words.where(seen, matrix) or "no measured release")
    if (affected := past.affected()) != seen:
        yield field("affected", words.where(affected, matrix) or "no measured release")
    if fixed := past.fixed_by_keras():
        yield field("fixed in", f"Keras {fixed.keras}")
    if versions := words.unconfirmed(past):
        yield field("unconfirmed", f"reported on {', '.join(versions)}, which no GPU has run")
    yield from (field("thread", url) for url in repro.issues)
    if yours:
        yield from _yours(past, symptom, yours)
    else:
        yield field("yours", "The text names no release; give it with --tf.")
    yield from _fixes(past, symptom, yours if yours and yours.measured else None)


def _yours(past: History, symptom: Symptom, yours: Answer) -> Iterator[str]:
    matrix = past.table.matrix
    name = words.install(yours, matrix)
    if yours.measured:
        unseen = "" if yours.showing(symptom) else ", and this symptom was not seen there"
        yield field("yours", f"{name}: {words.verdict(yours)}{unseen}. Measured on {yours.day}.")
        yield from (field("", sentence) for sentence in words.differences(past, yours))
        yield from (field("beside", words.beside(cell)) for cell in yours.beside)
        return
    if yours.status == "not-applicable":
        yield field("yours", f"{name}: its scripts do not apply there.")
    else:
        why = " since its script or lock changed" * (yours.status == "stale")
        yield field("yours", f"{name} was not measured{why}:")
        yield f"{'':14}{yours.command}"
    for near in past.nearest(yours.place):
        yield field("nearest", f"{words.install(near, matrix)}: {words.verdict(near)}")


def _fixes(past: History, symptom: Symptom, yours: Answer | None) -> Iterator[str]:
    triggers = past.triggers_of(symptom, yours)
    if yours and yours.showing(symptom) and (upgrade := past.upgrade(yours)):
        evidence = words.install(upgrade.evidence, past.table.matrix)
        yield "\n" + textwrap.fill(f"  An upgrade fixes it: it passes on {evidence}", 100)
        yield f"\n    {upgrade.command}"
    fixes = past.workarounds(symptom, yours)
    for case in fixes:
        yield from _workaround(past, case, yours)
    unfixed = [
        finding
        for answer in ([yours] if yours else past.everywhere())
        for finding in answer.failures
        if finding.case.name in triggers and finding.no_workaround
    ]
    if not fixes:
        where = yours.place.tensorflow if yours else "any measured release"
        yield f"\n  No workaround is verified for this symptom on {where}."
    for name, reason in dict.fromkeys((f.case.name, f.no_workaround) for f in unfixed):
        yield field("no fix", f"{name}: {reason}")
    for myth in yours.myths if yours else ():
        if triggers.intersection(myth.case.fixes):
            yield field("won't work", f"{myth.case.name}: {myth.case.summary}")


def _workaround(past: History, case: Case, yours: Answer | None) -> Iterator[str]:
    where = yours.place.tensorflow if yours else words.where(past.verified(case), past.table.matrix)
    heading = f"  Workaround {case.name}, verified on {where}"
    yield "\n" + textwrap.fill(heading, 100, subsequent_indent="  ")
    yield field("", case.summary)
    yield field("cost", case.cost)
    if yours and (missed := yours.not_covered(case)):
        yield field("not for", ", ".join(trigger.name for trigger in missed))
    yield "\n" + textwrap.indent(case.paste, "    ")
