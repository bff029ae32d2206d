"""The bugs and regressions that the newest install still has, and the text for reporting each."""

from collections.abc import Mapping, Sequence

from tfrepro.model.places import version_key
from tfrepro.report import comment
from tfrepro.report import markdown as md
from tfrepro.results import upgrades
from tfrepro.results.advice import Reader, advise
from tfrepro.results.facts import Facts


def still_failing(catalog: Sequence[Facts], release: str) -> str:
    """A user's mistake, intended behaviour and a deliberate change are nobody's bug."""
    bugs = [facts for facts in catalog if facts.kind in upgrades.BUGS]
    failing = {facts: row for facts in bugs if (row := upgrades.still_failing(facts))}
    installs = (row for facts in bugs for row in facts.measured if row.tensorflow == release)
    keras = max((row.install.keras for row in installs if row.keras), key=version_key, default="")
    parts = [
        f"# Still failing in TensorFlow {release}" + (f" with Keras {keras}" if keras else ""),
        f"{len(failing)} of the catalog's {len(bugs)} bugs and regressions are present in the "
        "newest install on which each was measured. The page of each has text for a report.",
        md.rows(
            ["Failure", "Kind", "What happens", "Measured on"],
            (
                [
                    _link(facts, "#for-an-upstream-report"),
                    facts.kind,
                    facts.verdict(row),
                    md.text(facts.describe(row)),
                ]
                for facts, row in failing.items()
            ),
        ),
    ]
    fixed = [facts for facts in bugs if facts not in failing and upgrades.fixed_in(facts)]
    if to_close := {facts: facts.open_threads for facts in fixed if facts.open_threads}:
        parts += [
            "## Measured as fixed, with an open thread",
            "These threads were open when they were last read. `tfrepro comment` has the answer.",
            _fixed(to_close),
        ]
    if others := {facts: facts.threads for facts in fixed if facts not in to_close}:
        parts += ["## Measured as fixed", _fixed(others)]
    return "\n\n".join(parts)


def _fixed(threads: Mapping[Facts, Sequence[str]]) -> str:
    rows = (
        [_link(facts), md.text(upgrades.fixed_in(facts)), "<br>".join(map(md.link, links))]
        for facts, links in threads.items()
    )
    return md.rows(["Failure", "Fixed", "Threads"], rows)


def _link(facts: Facts, anchor: str = "") -> str:
    return f"[{md.prose(facts.title)}](failures/{facts.name}.md{anchor})"


def report(facts: Facts) -> list[str]:
    """The last section of a bug's page, built on its worst symptom in the newest install."""
    if not (row := upgrades.still_failing(facts)):
        return []
    worst = row.status(facts.triggers)
    script = facts.scripts[next(n for n in facts.triggers if row.status([n]) == worst)]
    form = facts.symptoms[row.outcome.endings[script.name].detail]
    reader = Reader(tensorflow=row.tensorflow, keras=row.keras or None, device=row.install.device)
    advice = advise(facts, reader, form.name, [script.name])
    passing = [other for other in facts.measured if other.status([script.name]) == "ok"]
    elsewhere = f" It passes on {facts.where(passing, [script.name])}." if passing else ""
    parts = [
        f"### {md.prose(facts.title)}",
        md.text(f"TensorFlow {facts.describe(row, [script.name])}, Python {row.install.python}."),
        f"**Expected:** {md.prose(script.summary)}",
        md.fenced(script.source, "python"),
        f"**Observed:** {md.prose(form.summary)} On {md.text(form.error_on)}:",
        md.fenced(form.error),
        f"**Cause:** {md.prose(advice.cause)}",
        md.text(f"The script does this on {advice.seen_on}.{elsewhere}"),
        *map(comment.fix, advice.fixes[:1]),
    ]
    return [
        "## For an upstream report",
        "Look at the sources first: adding to an open thread is better than filing again.",
        md.fenced("\n\n".join(parts), "markdown"),
    ]
