"""The Markdown that answers a GitHub thread."""

from collections.abc import Iterator

from tfrepro.model.claims import Case
from tfrepro.report import details, words
from tfrepro.report import markdown as md
from tfrepro.results import history
from tfrepro.results.answers import Answer
from tfrepro.results.history import History, Track
from tfrepro.util.scrubbing import scrub
from tfrepro.util.text import abridge, one_line, plural

_COLUMN = {
    history.RELEASE_DAY: "TensorFlow (CPU)",
    history.TODAY: "TensorFlow, as installed on {day}",
    history.KERAS: "Keras",
    history.GPU: "TensorFlow ({card})",
}


def comment(past: History, answer: Answer, link: str | None) -> str:
    """The parts that matter most come first, so that they are the last to be left out."""
    ending = f"Evidence for every cell: {md.link(link)}\n" if link else ""
    parts = [
        _verdict(past, answer),
        " ".join(map(_prose, _caveats(past, answer))),
        f"Cause: {_prose(past.repro.cause, 2000)}",
        *(_eras(past, track) for track in past.tracks),
        *_fixes(past, answer),
        *_myths(past),
        _environment(answer),
    ]
    body = md.within([part for part in parts if part], md.COMMENT_LIMIT - len(ending) - 2)
    return f"{body}\n{ending}" if ending else body


def _prose(value: str, limit: int = 600) -> str:
    return md.prose(one_line(value, limit))


def _verdict(past: History, answer: Answer) -> str:
    on = f"TensorFlow {answer.place.tensorflow} ({answer.place.device.upper()})"
    verdict = _prose(words.verdict(answer))
    head = f"Reproduced on {on}: it {verdict}" if answer.failures else f"{on}: {verdict}"
    track: Track = ("release-day", answer.place.device)
    if track not in past.tracks:
        return f"**{head}.** “{_prose(past.repro.title)}”."
    failing = past.affected().get(track, [])
    tested = plural(len(past.measured(track)), "measured release")
    where = f": {one_line(past.table.matrix.span(failing), 600)}" if failing else ""
    days = " as installed on their own days" * (history.TODAY in past.tracks and not failing)
    title = _prose(past.repro.title)
    return f"**{head}.** “{title}” affects {len(failing)} of {tested}{days}{where}."


def _caveats(past: History, answer: Answer) -> Iterator[str]:
    matrix = past.table.matrix
    if answer.measured:
        yield f"Measured on {answer.day}: TensorFlow {words.install(answer, matrix)}."
        yield from words.differences(past, answer)
    elif answer.status != "not-applicable":
        yield f"TensorFlow {words.install(answer, matrix)} was not measured: `{answer.command}`."
        for near in past.nearest(answer.place):
            yield f"Nearest: {words.install(near, matrix)}: {words.verdict(near)}."
    yield from (f"Beside this, {words.beside(cell)}." for cell in answer.beside)
    if any(other.local for other in past.everywhere()):
        yield f"Local results: {words.where(past.where(lambda other: other.local), matrix)}."
    if stale := {track: places for track in history.TRACKS if (places := past.stale(track))}:
        yield f"Stale, since a script or lock has changed: {words.where(stale, matrix)}."
    if versions := words.unconfirmed(past):
        yield f"Reported on {', '.join(versions)}, which is unconfirmed: no GPU has run that."


def _eras(past: History, track: Track) -> str:
    newest = past.measured(track)[-1]
    first = _COLUMN[track].format(day=newest.place.as_of, card=md.text(words.card(newest)))

    def rows(wordy: bool) -> str:
        body = []
        for era in past.eras(track):
            what = [
                _prose(s.summary, 200) if wordy and s.summary else md.code(s.name)
                for s in era[0].symptoms
            ]
            status = words.verdict(era[0]) if era[0].blocked else words.STATUS[era[0].status]
            fixes = ", ".join(md.code(case.name) for case in era[0].workarounds())
            span = past.table.matrix.span(answer.place for answer in era)
            body.append([span, "<br>".join([f"**{status}**", *what]), fixes or "none" * bool(what)])
        return md.rows([first, "What happens", "Verified workarounds"], body)

    text = wordy if len(wordy := rows(True)) < 12_000 else rows(False)
    if track[0] == "release-day":
        return text
    return md.folded("With today's dependencies" if track == history.TODAY else "By Keras", text)


def _fixes(past: History, answer: Answer) -> list[str]:
    """For the chosen install, or if that is not affected, for the newest one that is."""
    matrix = past.table.matrix
    if not answer.failures and not (answer := past.newest_affected() or answer).failures:
        return []
    parts: list[str] = []
    for case in answer.workarounds():
        block = _workaround(past, answer, case)
        parts.append(md.folded("Another verified workaround", block) if parts else block)
    for finding in (finding for finding in answer.failures if not finding.workarounds):
        parts.append(
            f"No workaround is verified for {md.code(finding.case.name)} on "
            f"{answer.place.tensorflow}. {_prose(finding.no_workaround or '')}".strip()
        )
    if upgrade := past.upgrade(answer):
        seen = _prose(words.install(upgrade.evidence, matrix))
        parts.append(f"**Or upgrade:** {md.code(upgrade.command)}. It passes on {seen}.")
    return parts


def _workaround(past: History, answer: Answer, case: Case) -> str:
    where = words.where(past.verified(case), past.table.matrix)
    missed = ", ".join(md.code(trigger.name) for trigger in answer.not_covered(case))
    return (
        f"**Workaround {md.code(case.name)}**, verified on {where}. {_prose(case.summary)}\n\n"
        f"{md.fenced(abridge(case.paste, 8000), case.paste_language)}\n\n"
        f"Cost: {_prose(case.cost)}" + (f" It does not cover {missed}." if missed else "")
    )


def _myths(past: History) -> list[str]:
    return [
        f"**Does not work:** {md.code(case.name)} fails on "
        f"{words.where(places, past.table.matrix)}. {_prose(case.summary)}"
        + f" **Why not:** {_prose(case.why)}"
        * bool(case.why)
        for case in past.repro.with_role("myth")
        if (places := past.refuted(case))
    ]


def _environment(answer: Answer) -> str:
    cells = [finding.cell for finding in answer.failures] + list(answer.cells)
    cell = next((cell for cell in cells if cell.observation.environment), None)
    if not cell or not cell.case or not (environment := cell.observation.environment):
        return ""
    item = cell.observation
    lines = [
        f"# {item.time[:10]}, {environment.platform}, {environment.gpu or 'CPU'}, {item.backend}",
        f"# Python {environment.python}",
        *(f"{name}=={number}" for name, number in environment.packages.items()),
    ]
    body = [
        md.fenced(details.rerun_command(item), "sh"),
        md.fenced(abridge(cell.case.source, 8000), "python"),
        md.fenced(scrub(details.gist(item.result, 1000))),
        md.fenced(abridge("\n".join(lines), 8000)),
    ]
    return md.folded("Script and environment", "\n\n".join(body))
