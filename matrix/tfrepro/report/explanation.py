"""What `explain` tells a reader about a symptom that it has found."""

import textwrap
from collections.abc import Iterator

from tfrepro.model import Case, Repro, Symptom
from tfrepro.report import facts, grid
from tfrepro.results.table import Table


def showing(table: Table, repro: Repro, symptom: Symptom, version: str) -> list[Case]:
    """The cases, myths included, that have this symptom on this release."""
    cells = (table.get(repro, case, version) for case in repro.cases.values())
    return [c.case for c in cells if c and c.case and c.settled and c.symptom == symptom]


def workarounds(table: Table, repro: Repro, symptom: Symptom, version: str | None) -> list[Case]:
    """Verified on `version`, or with none given, on a release that has the symptom."""
    if version is None:
        versions = [v for v in table.versions("cpu") if showing(table, repro, symptom, v)]
        found = {case for v in versions for case in workarounds(table, repro, symptom, v)}
        return [case for case in repro.cases.values() if case in found]
    # A myth stands for the triggers that it claims to fix.
    triggers = {n for c in showing(table, repro, symptom, version) for n in (c.name, *c.fixes)}
    verified = facts.best_workarounds(table, repro, version)
    return [case for case in verified if triggers.intersection(case.fixes)] or verified


def describe(
    table: Table, repro: Repro, symptom: Symptom, version: str | None, certain: bool
) -> Iterator[str]:
    def field(name: str, value: str) -> str:
        return textwrap.fill(
            value,
            100,
            initial_indent=f"  {name:<12}",
            subsequent_indent=" " * 14,
            break_long_words=False,
            break_on_hyphens=False,
        )

    seen = [v for v in table.versions("cpu") if showing(table, repro, symptom, v)]
    yield textwrap.fill(f"{repro.name}: {repro.title}", 100)
    if not certain:
        yield field("possible", "Only a warning matched, and other causes can print it too.")
    yield field("symptom", f"{symptom.name}, {grid.explain_symptom(symptom)}")
    yield field("cause", repro.cause)
    yield field("seen on", facts.span(table, seen) or "no measured release")
    yield field(
        "affected", facts.span(table, facts.affected(table, repro)) or "no measured release"
    )
    yield from (field("thread", url) for url in repro.issues)

    if version and version not in facts.measured(table, repro):
        yield field("yours", f"{version} was not measured: tfrepro run {repro.name} --tf {version}")
        version = None
    elif version:
        note = "" if version in seen else ", and this symptom was not seen there: check the release"
        yield field("yours", f"{version}: {facts.WORDS[table.status(repro, version)]}{note}")
    else:
        yield field("yours", "The text names no release; give it with --tf.")
    fixes = workarounds(table, repro, symptom, version)
    for case in fixes:
        where = version or facts.span(table, facts.verified_on(table, repro, case))
        yield "\n" + textwrap.fill(
            f"  Workaround {case.name}, verified on {where}", 100, subsequent_indent="  "
        )
        yield field("", case.summary)
        yield field("cost", case.cost)
        yield "\n" + textwrap.indent(case.snippet, "    ")
    if not fixes:
        yield f"\n  No workaround is verified on {version or 'any measured release'}."
