"""A bisection as JSON, and as Markdown for the thread."""

from dataclasses import asdict
from typing import Any

from tfrepro.catalog.releases import Matrix
from tfrepro.model.claims import Case
from tfrepro.model.observations import Result
from tfrepro.model.shapes import SCHEMA
from tfrepro.model.verdicts import describe
from tfrepro.report import markdown as md
from tfrepro.results.table import alike
from tfrepro.triage.bisect import Behaviour, Bisection, Change
from tfrepro.triage.logs import core
from tfrepro.util.scrubbing import scrub
from tfrepro.util.text import abridge, one_line, plural


def _ending(result: Result) -> str:
    message = core(result.message) if result.outcome == "exception" else ""
    return scrub(one_line(f"{describe(result)}: {message}" if message else describe(result), 160))


def as_json(found: Bisection) -> dict[str, Any]:
    changes = [
        {
            "before": change.before.place.tensorflow,
            "after": change.after.place.tensorflow,
            "kind": change.kind,
            "was": _ending(change.before.result),
            "now": _ending(change.after.result),
            "packages": change.packages,
            "swaps": [asdict(swap) for swap in change.swaps],
        }
        for change in found.changes
    ]
    rest = {"tested": found.order, "untested": found.untested, "skipped": found.skipped}
    return {"schema": SCHEMA, "changes": changes, **rest}


def as_markdown(
    found: Bisection, behaviour: Behaviour, script: Case, matrix: Matrix, flags: str
) -> str:
    def span(versions: list[str]) -> str:
        return ", ".join(matrix.ranges(versions))

    def results(run: list[str]) -> str:
        endings = dict.fromkeys(_ending(found.tested[version].result) for version in run)
        return ", ".join(map(md.code, list(endings)[: 3 if behaviour.pattern else 1]))

    runs = alike(found.order, lambda version: behaviour(found.tested[version].result))
    count = plural(len(found.changes), "change") if found.changes else "no change"
    matching = f", matching {md.code(behaviour.pattern.pattern)}" if behaviour.pattern else ""
    parts = [
        f"**{md.code(script.path.name)}: {count} in {plural(len(found.tested), 'tested release')}**"
        f"{matching}" + (f", run with {md.code(scrub(flags))}" if flags else ""),
        md.rows(["TensorFlow", "Result"], ([span(run), results(run)] for _, run in runs)),
        *map(_change, found.changes),
    ]
    if found.untested:
        parts.append(
            f"Not tested: {span(found.untested)}. A change that came and went there is not shown."
        )
    reasons = {
        version: one_line(scrub(why).split("\n")[0], 200) for version, why in found.skipped.items()
    }
    for reason in dict.fromkeys(reasons.values()):
        versions = [version for version in reasons if reasons[version] == reason]
        parts.append(f"Skipped {span(versions)}: {md.text(reason)}")
    parts.append(md.folded("Script", md.fenced(scrub(abridge(script.source, 20_000)), "python")))
    return md.within(parts)


def _change(change: Change) -> str:
    moved = ", ".join(
        f"{name} {old or 'absent'} → {new or 'absent'}"
        for name, (old, new) in change.packages.items()
    )
    lines = [
        f"**{change.before.place.tensorflow} → {change.after.place.tensorflow}: {change.kind}.** "
        f"From {md.code(_ending(change.before.result))} to {md.code(_ending(change.after.result))}",
        *(f"- {s.package} is {s.verdict}: {md.text(s.evidence)}." for s in change.swaps),
        f"- Versions that differ: {md.text(moved)}",
    ]
    return "\n".join(lines)
