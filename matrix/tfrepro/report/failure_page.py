"""What the generated pages say of one failure: its cause, its cells, and what to do."""

from collections.abc import Iterable

from tfrepro.model.claims import Case, Repro
from tfrepro.model.places import Place
from tfrepro.report import grid, upstream, words
from tfrepro.report import markdown as md
from tfrepro.results import history
from tfrepro.results.history import History, Track
from tfrepro.results.table import alike


def page(past: History) -> list[str]:
    """The parts of a page of its own, under docs/failures."""
    repro = past.repro
    return [
        f"# {md.prose(repro.title)}",
        f"{md.code(repro.name)}, one of [the failures](../compatibility.md) in "
        f"the family {md.text(repro.family)}.",
        *_body(past, f"**{repro.kind.replace('-', ' ').capitalize()}.**", "../.."),
        *upstream.report(past),
    ]


def section(past: History) -> list[str]:
    """The parts of a section, for a library's one page."""
    repro = past.repro
    lead = f"**{md.prose(repro.title)}** ({repro.kind.replace('-', ' ')})."
    return [f"## {repro.name}", *_body(past, lead, "..")]


def _body(past: History, lead: str, root: str) -> list[str]:
    repro = past.repro
    tracks = [track for track in history.TRACKS if track in past.tracks or past.stale(track)]
    unconfirmed = ", ".join(words.unconfirmed(past))
    fixed = past.fixed_by_keras()
    gpu = [
        f"On {words.install(answer, past.table.matrix)} it differs from the CPU."
        for answer in past.measured(history.GPU)
        if not answer.agrees_with(past.at(Place(answer.place.tensorflow)))
    ]
    return [
        f"{lead} {md.prose(repro.cause)}" + (f" Keras {fixed.keras} fixed it." if fixed else ""),
        "Sources: " + ", ".join(map(md.link, repro.issues)) if repro.issues else "",
        f"Reported on {unconfirmed}, which is unconfirmed: no GPU has run that."
        * bool(unconfirmed),
        md.text(" ".join(gpu)),
        md.rows(
            ["Case", "Role", *(words.TRACK[track] for track in tracks)],
            (_row(past, case, tracks, root) for case in repro.cases.values()),
        ),
        "\n".join(
            f"- {md.code(s.name)}, {md.prose(words.symptom(s))}" for s in repro.symptoms.values()
        ),
        *_other_causes(repro),
        *_advice(past),
    ]


def _other_causes(repro: Repro) -> Iterable[str]:
    symptoms = repro.symptoms.values()
    if causes := dict.fromkeys(cause for symptom in symptoms for cause in symptom.other_causes):
        signs = " ".join(dict.fromkeys(md.prose(s.sign) for s in symptoms if s.sign))
        yield f"**How to know this cause.** {signs}" if signs else ""
        yield "Other causes of the message, which these scripts do not measure:"
        yield "\n".join(f"- {md.prose(cause)}" for cause in causes)


def _advice(past: History) -> Iterable[str]:
    repro = past.repro
    for case in sorted(filter(past.verified, repro.with_role("workaround")), key=lambda c: c.price):
        missed = ", ".join(md.code(trigger.name) for trigger in repro.not_covered(case))
        yield (
            f"**Workaround {md.code(case.name)}.** Cost: {md.prose(case.cost)}"
            + f" It does not cover {missed}." * bool(missed)
        )
        yield md.fenced(case.paste, case.paste_language)
    for case in filter(past.refuted, repro.with_role("myth")):
        yield f"**Does not work: {md.code(case.name)}.** {md.prose(case.why or case.summary)}"


def _row(past: History, case: Case, tracks: list[Track], root: str) -> list[str]:
    table, repro = past.table, past.repro

    def outcomes(track: Track) -> str:
        def word(place: Place) -> str:
            cell = table.get(repro, case, place)
            return grid.word(table, cell) if cell else grid.absent(table, case, place)

        runs = alike((place for place in table.places(*track) if past.at(place).imports), word)
        return "<br>".join(f"{table.matrix.span(run)}: {md.text(key)}" for key, run in runs)

    name = f"[{md.text(case.name)}]({root}/repros/{repro.name}/{case.name}.py)"
    return [name, case.role or "", *map(outcomes, tracks)]
