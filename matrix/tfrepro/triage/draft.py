"""Drafts a repro from a bug report. The report is only ever parsed."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from tfrepro.catalog.manifests import MANIFEST, NAME
from tfrepro.report import markdown as md
from tfrepro.triage import blocks, logs
from tfrepro.util.errors import BadInput
from tfrepro.util.text import one_line, printable

_MOST_CASES = 5
_BLANK = '''"""One line that states the right behaviour."""

import tensorflow as tf

raise NotImplementedError(f"make the failing call on {tf.__version__}, then assert its result")
'''


@dataclass(frozen=True)
class Report:
    text: str = ""
    title: str = ""
    url: str = ""


@dataclass(frozen=True)
class Draft:
    files: dict[str, str]
    missing: list[str]
    versions: list[str]


def destination(repros: Path, name: str) -> Path:
    if not NAME.fullmatch(name):
        raise BadInput(
            f"{name!r} cannot name a repro", "Use letters, digits and '-', as in nan-loss."
        )
    if (repros / name).exists():
        raise BadInput(
            f"{repros / name} exists already, and was left alone", "Choose another name."
        )
    return repros / name


def draft(name: str, report: Report) -> Draft:
    text = printable(report.text).replace("\u00a0", " ")
    log = logs.unwrap(text)
    failure = logs.first_failure(log)
    # Of "2.3", only that the first patch existed by then is certain.
    named = (v if v.count(".") > 1 else f"{v}.0" for v in logs.releases_named(log))
    versions = list(dict.fromkeys(named))
    code = blocks.code_blocks(text)
    whole = [source for source in code if blocks.imports(source) & {"tensorflow", "keras"}]
    chosen = whole[:_MOST_CASES] or code[:1]
    scripts = {
        f"reported_{i + 1}" if i else "reported": s for i, s in enumerate(chosen or [_BLANK])
    }

    files = {f"{case}.py": source for case, source in scripts.items()}
    files[MANIFEST] = _manifest(name, report, failure, versions, list(scripts))
    if rest := [source for source in code if source not in chosen]:
        fenced = "\n\n".join(md.fenced(source, "python") for source in rest)
        files["fragments.md"] = (
            f"The report's other code. Delete this once it is used.\n\n{fenced}\n"
        )
    missing = list(_missing(scripts if chosen else {}, failure, versions))
    return Draft(files, missing, versions)


def _missing(
    scripts: dict[str, str], failure: logs.Failure | None, versions: list[str]
) -> Iterator[str]:
    if not scripts:
        yield "no code was found, so reported.py is a blank to fill in"
    for case, source in scripts.items():
        yield from (
            f"{case}.py {gap}" for gap in blocks.gaps(source, failure.call if failure else "")
        )
    if failure is None:
        yield "no traceback was found, so there is no symptom yet"
    if not versions:
        yield "no TensorFlow 2 release is named, so `reported_on` is empty"
    yield "the cause, the kind and a workaround are yours to write"


def _pattern(message: str) -> str:
    """The message's core as a regex in which numbers and paths may vary."""
    words = logs.core(message).split(" ")[:25]
    escaped = (r"\S+" if re.search(r"[/\\]\w+[/\\]|0x\w+", w) else re.escape(w) for w in words)
    return re.sub(r"\d+", r"\\d+", " ".join(escaped).replace(r"\-", "-"))


def _manifest(
    name: str,
    report: Report,
    failure: logs.Failure | None,
    versions: list[str],
    cases: Sequence[str],
) -> str:
    lines = (line.strip("# \t") for line in report.text.split("\n"))
    first = next((line for line in lines if line and not line.startswith(("Source:", "```"))), name)
    source = re.match(r"\s*Source: (https?://\S+)", report.text)
    data: dict[str, object] = {
        "schema": 1,
        "draft": True,
        "title": one_line(report.title or first, 120) or name,
        "kind": "bug",
        "issues": [url for url in [report.url or (source and source[1])] if url],
        "reported_on": versions,
        "cause": "Not yet known.",
    }
    if failure:
        symptom = {"grade": "crash", "type": failure.type, "message": _pattern(failure.message)}
        data["symptoms"] = {
            "reported-error": {key: value for key, value in symptom.items() if value}
        }
    data["cases"] = {case: {"role": "trigger"} for case in cases}
    notice = (
        "# A draft runs only in a container, or with --trust. Remove `draft` once it is yours.\n"
    )
    return notice + tomlkit.dumps(data)


def write(folder: Path, files: dict[str, str]) -> None:
    """All at once, since half a repro would make the whole catalog invalid."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    holder = Path(tempfile.mkdtemp(prefix=".new-", dir=folder.parent))
    try:
        (holder / folder.name).mkdir()
        for name, text in files.items():
            (holder / folder.name / name).write_text(text, encoding="utf-8")
        (holder / folder.name).rename(folder)
    finally:
        shutil.rmtree(holder, ignore_errors=True)
