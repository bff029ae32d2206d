"""The Markdown that answers a GitHub thread."""

from tfrepro.model import Device, Repro
from tfrepro.report import details, facts
from tfrepro.report import markdown as md
from tfrepro.results.table import Table, no_workaround_reason
from tfrepro.util.text import abridge, one_line, plural, scrub


def comment(table: Table, repro: Repro, version: str, device: Device, link: str | None) -> str:
    """The parts that matter most come first, so that they are the last to be left out."""
    ending = f"Evidence for every cell: {md.link(link)}\n" if link else ""
    parts = [
        _verdict(table, repro, version, device),
        f"Cause: {_prose(repro.cause, 2000)}",
        *(_history(table, repro, where) for where in ("cpu", "gpu")),
        *_workarounds(table, repro, version, device),
        *_myths(table, repro, device),
        _environment(table, repro, version, device),
    ]
    body = md.within([part for part in parts if part], md.COMMENT_LIMIT - len(ending) - 2)
    return f"{body}\n{ending}" if ending else body


def _prose(value: str, limit: int = 400) -> str:
    return md.prose(scrub(one_line(value, limit)))


def _verdict(table: Table, repro: Repro, version: str, device: Device) -> str:
    status = table.status(repro, version, device)
    on = f"TensorFlow {version} ({device.upper()})"
    head = f"Reproduced on {on}: it {facts.WORDS[status]}"
    if status not in facts.FAILING:
        head = f"{on}: {facts.WORDS[status]}"
    failing = facts.affected(table, repro, device)
    tested = plural(len(facts.measured(table, repro, device)), "measured release")
    where = f": {one_line(facts.span(table, failing), 600)}" if failing else ""
    return f"**{head}.** “{_prose(repro.title)}” affects {len(failing)} of {tested}{where}."


def _history(table: Table, repro: Repro, device: Device) -> str:
    eras = facts.eras(table, repro, facts.measured(table, repro, device), device)
    if not eras:
        return ""
    heading = [f"TensorFlow ({device.upper()})", "What happens", "Verified workarounds"]

    def rows(wordy: bool) -> str:
        body = []
        for era in eras:
            what = [
                _prose(s.summary, 200) if wordy and s.summary else md.code(s.name)
                for s in era.symptoms
            ]
            fixes = ", ".join(md.code(case.name) for case in era.workarounds)
            none = "none" if era.symptoms else ""
            body.append(
                [era.span, "<br>".join([f"**{facts.WORDS[era.status]}**", *what]), fixes or none]
            )
        return md.rows(heading, body)

    return wordy if len(wordy := rows(True)) < 20_000 else rows(False)


def _workarounds(table: Table, repro: Repro, version: str, device: Device) -> list[str]:
    """For the chosen release, or if that is not affected, for the newest one that is."""
    failing = facts.affected(table, repro, device)
    if not failing:
        return []
    version = version if version in failing else facts.newest_stable(failing)
    parts: list[str] = []
    for case in facts.best_workarounds(table, repro, version, device):
        where = facts.span(table, facts.verified_on(table, repro, case, device))
        block = (
            f"**Workaround {md.code(case.name)}**, verified on {where}. {_prose(case.summary)}\n\n"
            f"{md.fenced(scrub(abridge(case.snippet, 8000)), 'python')}\n\n"
            f"Cost: {_prose(case.cost)}"
        )
        parts.append(md.folded("Another verified workaround", block) if parts else block)
    reasons = {no_workaround_reason(case, version) for case in repro.with_role("trigger")}
    why = " ".join(sorted(map(_prose, filter(None, reasons))))
    return parts or [f"No workaround is verified on {version}. {why}".strip()]


def _myths(table: Table, repro: Repro, device: Device) -> list[str]:
    return [
        f"**Does not work:** {md.code(case.name)} fails on {facts.span(table, failing)}. "
        + _prose(case.summary)
        for case in repro.with_role("myth")
        if (failing := facts.in_state(table, repro, case, "symptom", device))
    ]


def _environment(table: Table, repro: Repro, version: str, device: Device) -> str:
    cells = table.failing(repro, version, device) or [
        cell
        for case in repro.with_role("trigger")
        if (cell := table.get(repro, case, version, device))
    ]
    cell = next((cell for cell in cells if cell.observation.environment and cell.case), None)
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
        md.fenced(scrub(abridge(cell.case.source, 8000)), "python"),
        md.fenced(scrub(details.gist(item.result, 1000))),
        md.fenced(scrub(abridge("\n".join(lines), 8000))),
    ]
    return md.folded("Script and environment", "\n\n".join(body))
