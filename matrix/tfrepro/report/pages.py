"""The generated pages of the manual, and the README's table."""

import re
from collections.abc import Iterable
from pathlib import Path

from tfrepro.model import DEVICES, Case, Device, Repro
from tfrepro.model.verdicts import applies
from tfrepro.report import details, facts, grid
from tfrepro.report import markdown as md
from tfrepro.report.data import keras_version
from tfrepro.results.table import Table, alike
from tfrepro.util.files import write_atomically
from tfrepro.util.text import plural

_NOTICE = "<!-- Written by `tfrepro publish` from matrix/results. Do not edit. -->"
_README_TABLE = re.compile(r"(?s)(<!-- table -->\n).*?(<!-- /table -->)")
_NOT_BUGS = {
    "by-design": "This is intended, so it suits a request for documentation or a better message.",
    "user-error": "The fault is the caller's, so it suits a request for a better message.",
    "breaking-change": "This was changed on purpose, so it suits a request for a migration hint.",
}


def render(root: Path, table: Table) -> dict[str, str]:
    """Each generated file's content, by its path under `root`."""
    repros = [repro for repro in table.catalog.values() if not repro.draft]
    files = {
        "docs/compatibility.md": _compatibility(table, repros),
        "docs/still-failing.md": _still_failing(table, repros),
    }
    if (readme := root / "README.md").exists():
        featured = [repro for repro in repros if repro.name in table.matrix.featured]
        summary = _summary(table, featured, "docs/compatibility.md") + "\n"
        text = readme.read_text(encoding="utf-8")
        files["README.md"] = _README_TABLE.sub(lambda m: m[1] + summary + m[2], text)
    return files


def write(root: Path, table: Table) -> list[str]:
    files = render(root, table)
    for name, content in files.items():
        write_atomically(root / name, content)
    return list(files)


def _summary(table: Table, repros: Iterable[Repro], page: str = "") -> str:
    def row(repro: Repro) -> list[str]:
        versions = table.versions("cpu")
        grades = {v: {s.effect for s in facts.symptoms(table, repro, v)} for v in versions}
        columns = [[v for v in versions if grade in grades[v]] for grade in facts.FAILING]
        columns.append([v for v in versions if table.status(repro, v) == "ok"])
        columns.append([v for v in versions if table.verified(repro, v)])
        name = f"[{md.prose(repro.title)}]({page}#{repro.name})"
        return [name, *(facts.span(table, column) for column in columns)]

    heading = [
        "Failure",
        "Crashes",
        "Hangs",
        "Fails silently",
        "Clear error",
        "Works",
        "Workaround verified",
    ]
    columns = zip(heading, *map(row, repros), strict=True)
    used = [column for column in columns if any(column[1:])] or [(heading[0],)]
    first, *rest = zip(*used, strict=True)
    return md.rows(first, rest)


def _compatibility(table: Table, repros: list[Repro]) -> str:
    def count(device: str) -> str:
        items = (cell.observation for cell in table.cells)
        return plural(sum(i.device == device and i.result.measured for i in items), "measured cell")

    days = sorted({c.observation.time[:10] for c in table.cells if c.observation.result.measured})
    parts = [
        _NOTICE,
        "# Compatibility",
        f"{plural(len(repros), 'failure')} on {plural(len(table.versions('cpu')), 'release')}: "
        f"{count('cpu')} on the CPU and {count('gpu')} on a GPU, "
        f"last run on {(days or ['no day'])[-1]}. "
        "The method is in [results.md](results.md#publishing). A range covers only releases that "
        "were each measured. A failure with several triggers can be in several columns at once.",
        _summary(table, repros),
    ]
    for version in table.matrix.stable:
        if why := table.matrix.rule_for(version, "cpu").unavailable:
            parts.append(f"TensorFlow {version} cannot work: {md.prose(why)}")
    for repro in repros:
        parts += [
            f"## {repro.name}",
            f"**{md.prose(repro.title)}** ({repro.kind.replace('-', ' ')}). "
            + md.prose(repro.cause),
            "Sources: " + ", ".join(map(md.link, repro.issues)),
            md.rows(
                ["Case", "Role", "Outcome by release"],
                (_row(table, repro, c) for c in repro.cases.values()),
            ),
            "\n".join(
                f"- {md.code(s.name)}, {md.prose(grid.explain_symptom(s))}"
                for s in repro.symptoms.values()
            ),
            "\n".join(
                f"- Cost of {md.code(c.name)}: {md.prose(c.cost)}"
                for c in repro.with_role("workaround")
            ),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _row(table: Table, repro: Repro, case: Case) -> list[str]:
    def outcomes(device: Device) -> str:
        def word(version: str) -> str:
            if cell := table.get(repro, case, version, device):
                return grid.word(table, cell)
            return "not run" if applies(case, version, device) else "n/a"

        runs = alike(table.versions(device), word)
        prefix = "GPU " if device == "gpu" else ""
        return "<br>".join(f"{prefix}{facts.span(table, run)}: {md.text(key)}" for key, run in runs)

    name = f"[{md.text(case.name)}](../repros/{repro.name}/{case.name}.py)"
    return [name, case.role or "", "<br>".join(filter(None, map(outcomes, DEVICES)))]


def _still_failing(table: Table, repros: list[Repro]) -> str:
    newest = table.matrix.stable[-1]
    failing = [repro for repro in repros if table.failing(repro, newest)]
    parts = [
        _NOTICE,
        f"# Still failing in TensorFlow {newest}",
        f"{len(failing)} of the catalog's {len(repros)} failures are present in the newest "
        "release. Each has text to paste into an upstream report. Look at its threads first: "
        "adding to an open one is better than filing again.",
        md.rows(
            ["Failure", "Kind", f"On {newest}"],
            (
                [
                    f"[{md.prose(r.title)}](#{r.name})",
                    r.kind.replace("-", " "),
                    facts.WORDS[table.status(r, newest)],
                ]
                for r in failing
            ),
        ),
    ]
    for repro in failing:
        threads = "Threads: " + ", ".join(map(md.link, repro.issues))
        parts += [f"## {repro.name}", f"{_NOT_BUGS.get(repro.kind, '')} {threads}".strip()]
        parts.append(md.fenced(_report(table, repro, newest), "markdown"))
    return "\n\n".join(parts) + "\n"


def _report(table: Table, repro: Repro, version: str) -> str:
    """Built on the trigger with the worst symptom."""
    worst = facts.symptoms(table, repro, version)[0]
    cell = next(cell for cell in table.failing(repro, version) if cell.symptom == worst)
    case, item = cell.case, cell.observation
    assert case and item.environment
    same = [
        v for v in table.versions("cpu") if (c := table.get(repro, case, v)) and c.symptom == worst
    ]
    passing = facts.in_state(table, repro, case, "ok")
    versions = {
        "TensorFlow": version,
        "Keras": keras_version(item.environment),
        "NumPy": item.environment.packages.get("numpy"),
        "Python": item.environment.python,
    }
    parts = [
        f"### {md.prose(repro.title)}",
        ", ".join(f"{name} {number}" for name, number in versions.items() if number)
        + f", {item.environment.platform}, CPU.",
        f"**Expected:** {md.prose(case.summary)}",
        md.fenced(case.source, "python"),
        f"**Observed:** {md.prose(worst.summary)}",
        md.fenced(details.gist(item.result, 500)),
        f"**Cause:** {md.prose(repro.cause)}",
        f"**Releases:** the script does this on {facts.span(table, same)}"
        + (f", and passes on {facts.span(table, passing)}." if passing else "."),
    ]
    for fix in table.verified(repro, version, trigger=case.name)[:1]:
        parts += [f"**Workaround:** {md.prose(fix.summary)}", md.fenced(fix.snippet, "python")]
    return "\n\n".join(parts)
