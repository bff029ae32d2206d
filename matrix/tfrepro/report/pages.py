"""The generated pages of the manual, and the README's table."""

import re
from collections.abc import Iterable
from pathlib import Path

from tfrepro.model.claims import Case
from tfrepro.model.places import Place
from tfrepro.report import grid, upstream, words
from tfrepro.report import markdown as md
from tfrepro.results import history
from tfrepro.results.history import History, Track
from tfrepro.results.table import Table, alike
from tfrepro.util.decoding import read_text
from tfrepro.util.errors import BadInput
from tfrepro.util.text import plural

_NOTICE = "<!-- Written by `tfrepro publish` from matrix/results. Do not edit. -->"
_README_TABLE = re.compile(r"(?s)(<!-- table -->[ \t]*(\r?\n)).*?(<!-- /table -->)")
_PAGE = "docs/compatibility.md"
_METHOD = "The method is in [results.md](results.md#publishing). "


def render(root: Path, table: Table, *, library: bool = False) -> dict[str, str]:
    """Each generated file's content, by its path under `root`.

    A `library` has none of this manual, and may have a page of its own where ours would go.
    """
    pasts = [History(table, repro) for repro in table.catalog.values() if not repro.draft]
    page = "matrix/compatibility.md" if library and _is_foreign(root / _PAGE) else _PAGE
    files = {page: f"{_NOTICE}\n\n{_compatibility(table, pasts, '' if library else _METHOD)}\n"}
    if not library:
        files["docs/still-failing.md"] = f"{_NOTICE}\n\n{upstream.still_failing(table, pasts)}\n"
    if text := _marked_readme(root / "README.md"):
        featured = [past for past in pasts if past.repro.name in table.matrix.featured]
        summary = _at_a_glance(table, featured or (pasts if library else []), page) + "\n"
        files["README.md"] = _README_TABLE.sub(
            lambda found: found[1] + summary.replace("\n", found[2]) + found[3], text
        )
    return files


def _is_foreign(page: Path) -> bool:
    return page.exists() and not (page.is_file() and _NOTICE in read_text(page))


def _marked_readme(path: Path) -> str:
    """Its exact text, line ends included, if it has a place for the table."""
    if not path.is_file() or not _README_TABLE.search(read_text(path)):
        return ""
    try:
        return path.read_bytes().decode("utf-8")
    except UnicodeDecodeError:
        raise BadInput(
            f"{path} is not in UTF-8, so its table cannot be written; nothing changed",
            "Save it as UTF-8, or remove its <!-- table --> markers.",
        ) from None


def _at_a_glance(table: Table, pasts: Iterable[History], page: str) -> str:
    """Each release stands once in a row: under the worst that any trigger does there."""

    def row(past: History) -> list[str]:
        fixed = past.where(lambda answer: answer.workarounds()).get(history.RELEASE_DAY, [])
        return [
            f"[{md.prose(past.repro.title)}]({page}#{past.repro.name})",
            _by_status(past, history.RELEASE_DAY),
            table.matrix.span(fixed),
        ]

    return md.rows(["Failure", "At its worst", "Workaround verified"], map(row, pasts))


def _by_status(past: History, track: Track) -> str:
    runs = alike(past.measured(track), words.verdict)
    span = past.table.matrix.span
    return "<br>".join(f"{span(a.place for a in run)}: {md.text(key)}" for key, run in runs)


def _compatibility(table: Table, pasts: list[History], method: str) -> str:
    tracks = [track for track in history.TRACKS if table.places(*track)]
    measured = [cell.observation for cell in table.cells if cell.current]
    cards = sorted({item.environment.gpu for item in measured if item.environment} - {""})
    on_gpu = sum(item.place.device == "gpu" for item in measured)
    counts = ", ".join(f"{words.TRACK[t]}: {len(table.places(*t))}" for t in tracks)
    today = table.places(*history.TODAY)
    parts = [
        "# Compatibility",
        f"{plural(len(pasts), 'failure')} in {plural(len(measured), 'measured cell')}, "
        f"last run on {max((item.time[:10] for item in measured), default='no day')}. "
        f"Places by series: {counts}. "
        + (f"Today's install is that of {today[0].as_of}. " if today else "")
        + (f"{on_gpu} cells ran on a GPU: {md.text('; '.join(cards))}. " if on_gpu else "")
        + f"{method}A range covers only places that were each measured, "
        "and shows the worst that any trigger does there.",
        *_broken_places(table, pasts),
        md.rows(
            [
                "Failure",
                *(words.TRACK[track][0].upper() + words.TRACK[track][1:] for track in tracks),
            ],
            (
                [f"[{md.prose(past.repro.title)}](#{past.repro.name})"]
                + [_affected(past, track) for track in tracks]
                for past in pasts
            ),
        ),
        *(part for past in pasts for part in _section(past, tracks)),
    ]
    return "\n\n".join(filter(None, parts))


def _affected(past: History, track: Track) -> str:
    if places := past.affected().get(track):
        return f"fails on {past.table.matrix.span(places)}"
    return "not affected" if any(a.status == "ok" for a in past.measured(track)) else "–"


def _broken_places(table: Table, pasts: list[History]) -> Iterable[str]:
    for version in table.matrix.stable:
        if why := table.matrix.rule_for(version, "cpu").unavailable:
            yield f"TensorFlow {version} cannot work: {md.prose(why)}"
    broken: dict[Track, set[Place]] = {}
    for past in pasts:
        for track, places in past.where(lambda answer: not answer.imports).items():
            broken.setdefault(track, set()).update(places)
    if broken:
        where = words.where({track: list(places) for track, places in broken.items()}, table.matrix)
        yield f"TensorFlow does not import on {where}. The tables leave those places out."


def _section(past: History, tracks: list[Track]) -> list[str]:
    repro = past.repro
    tracks = [track for track in tracks if track in past.tracks or past.stale(track)]
    unconfirmed = ", ".join(words.unconfirmed(past))
    fixed = past.fixed_by_keras()
    gpu = [
        f"On {words.install(answer, past.table.matrix)} it differs from the CPU."
        for answer in past.measured(history.GPU)
        if not answer.agrees_with(past.at(Place(answer.place.tensorflow)))
    ]
    return [
        f"## {repro.name}",
        f"**{md.prose(repro.title)}** ({repro.kind.replace('-', ' ')}). {md.prose(repro.cause)}"
        + (f" Keras {fixed.keras} fixed it." if fixed else ""),
        "Sources: " + ", ".join(map(md.link, repro.issues)) if repro.issues else "",
        f"Reported on {unconfirmed}, which is unconfirmed: no GPU has run that."
        * bool(unconfirmed),
        md.text(" ".join(gpu)),
        md.rows(
            ["Case", "Role", *(words.TRACK[track] for track in tracks)],
            (_row(past, case, tracks) for case in repro.cases.values()),
        ),
        "\n".join(
            f"- {md.code(s.name)}, {md.prose(words.symptom(s))}" for s in repro.symptoms.values()
        ),
        *_advice(past),
    ]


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


def _row(past: History, case: Case, tracks: list[Track]) -> list[str]:
    table, repro = past.table, past.repro

    def outcomes(track: Track) -> str:
        def word(place: Place) -> str:
            cell = table.get(repro, case, place)
            return grid.word(table, cell) if cell else grid.absent(table, case, place)

        runs = alike((place for place in table.places(*track) if past.at(place).imports), word)
        return "<br>".join(f"{table.matrix.span(run)}: {md.text(key)}" for key, run in runs)

    name = f"[{md.text(case.name)}](../repros/{repro.name}/{case.name}.py)"
    return [name, case.role or "", *map(outcomes, tracks)]
