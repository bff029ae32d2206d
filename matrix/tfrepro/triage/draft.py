"""Drafts a repro from what was read of a bug report."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from tfrepro.catalog.manifests import MANIFEST, NAME
from tfrepro.explain import matching
from tfrepro.model import logs
from tfrepro.model.claims import Failure
from tfrepro.report import markdown as md
from tfrepro.triage.assembly import outline
from tfrepro.triage.reading import Reading
from tfrepro.util import decoding
from tfrepro.util.errors import BadInput
from tfrepro.util.scrubbing import scrub
from tfrepro.util.text import normalise

_BLANK = '''"""One line that states the right behaviour."""

import tensorflow as tf

raise NotImplementedError(f"make the failing call on {tf.__version__}, then assert its result")
'''


@dataclass(frozen=True)
class Draft:
    files: dict[str, str]
    missing: list[str]
    versions: list[str]
    """The TensorFlow releases on which it is said to fail."""
    worked: list[str]
    keras: str | None
    """The Keras 3 that the report names, unless the draft's own packages choose one."""


@dataclass(frozen=True)
class Duplicate:
    repro: Failure
    symptom: str | None
    certain: bool


def destination(repros: Path, name: str) -> Path:
    if not NAME.fullmatch(name):
        raise BadInput(
            f"{name!r} cannot name a repro", "Use letters, digits and '-', as in nan-loss."
        )
    if os.path.lexists(repros / name):
        raise _taken(repros / name)
    return repros / name


def _taken(folder: Path) -> BadInput:
    return BadInput(f"{folder} exists already, and was left alone", "Choose another name.")


def duplicates(failures: Iterable[Failure], url: str, text: str) -> list[Duplicate]:
    """The repros that have a report's thread or match its error, best first."""
    failures = list(failures)
    # A draft's symptom is one pasted line, so a possible match to it means nothing.
    matches = [m for m in matching.find(failures, text) if m.certain or not m.repro.draft]
    found = [
        Duplicate(m.repro, m.symptom.name, m.certain or url in m.repro.issues) for m in matches
    ]
    found += [Duplicate(repro, None, True) for repro in failures if url in repro.issues]
    best: dict[Failure, Duplicate] = {}
    for duplicate in sorted(found, key=lambda duplicate: not duplicate.certain):
        best.setdefault(duplicate.repro, duplicate)
    return list(best.values())


def draft(name: str, reading: Reading) -> Draft:
    setup = reading.setup
    # Of "2.3", only that the first patch existed by then is certain.
    releases = [v if v.count(".") > 1 else f"{v}.0" for v in setup.tensorflow]
    pinned = any(re.match(r"(?i)keras(?:-nightly|\s*[<>=!~])", p) for p in setup.packages)
    keras = None if pinned else setup.keras or None

    cases = {f"reported_{i + 1}" if i else "reported": s for i, s in enumerate(reading.scripts)}
    sources = cases or {"reported": _BLANK}
    files = {f"{case}.py": decoding.declare_utf8(scrub(s)) for case, s in sources.items()}
    packages = list(setup.packages)
    if setup.other_build and not any(line.startswith(setup.other_build) for line in packages):
        packages.append(setup.other_build)
    case = {"role": "trigger", "packages": packages, "env": dict(setup.env)}
    manifest = _manifest(name, reading, releases)
    manifest["cases"] = {name: {k: v for k, v in case.items() if v} for name in sources}
    notice = (
        "# A draft runs only in a container, or with --trust. Remove `draft` once it is yours.\n"
    )
    if keras:
        notice += f"# The report names Keras {keras}: run it with --keras {keras}.\n"
    files[MANIFEST] = notice + tomlkit.dumps(manifest)
    if reading.fragments:
        fenced = "\n\n".join(md.fenced(scrub(source), "python") for source in reading.fragments)
        files["fragments.md"] = (
            f"The report's other code. Delete this once it is used.\n\n{fenced}\n"
        )
    missing = [scrub(gap) for gap in _missing(cases, reading)]
    return Draft(files, missing, releases, list(setup.worked), keras)


def _missing(cases: dict[str, str], reading: Reading) -> Iterator[str]:
    if not cases:
        yield "no code was found, so reported.py is a blank to fill in"
    for case, source in cases.items():
        yield from (f"{case}.py {gap}" for gap in reading.gaps(source))
        if not outline(source).asserts:
            yield f"{case}.py asserts nothing, so a silently wrong result would pass"
    yield from reading.notes
    if build := reading.setup.other_build:
        yield f"the report needs {build}, so its runs read `not run`"
    if reading.complaint.error is None:
        yield "no error is quoted, so there is no symptom yet"
    if not reading.setup.tensorflow:
        yield "no TensorFlow 2 release is named as failing, so `reported_on` is empty"
    yield "the cause, the kind and a workaround are yours to write"


def _pattern(message: str) -> str:
    """The message's core as a regex in which numbers and paths may vary."""

    def regex(words: list[str]) -> str:
        varies = re.compile(r"[/\\]\w+[/\\]|0x\w+|<(?:home|tmp|cwd|token|credentials|hidden)>")
        escaped = (r"\S+" if varies.search(word) else re.escape(word) for word in words)
        return re.sub(r"\d+", r"\\d+", " ".join(escaped).replace(r"\-", "-"))

    # The core leaves out tags such as {{node x}}, so only its start may be in the message as it is.
    words, whole = scrub(logs.core(message)).split(" ")[:25], normalise(scrub(message))[:20_000]
    starts = (regex(words[:count]) for count in range(len(words), 0, -1))
    return next((start for start in starts if re.search(start, whole)), "")


def _manifest(name: str, reading: Reading, releases: list[str]) -> dict[str, object]:
    data: dict[str, object] = {
        "schema": 1,
        "draft": True,
        "title": reading.title or name,
        "kind": "bug",
        "issues": [url for url in [reading.report.url] if url],
        "reported_on": releases,
        "cause": "Not yet known.",
    }
    if keras := reading.setup.keras:
        data["reported_keras"] = [keras if keras.count(".") > 1 else f"{keras}.0"]
    if error := reading.complaint.error:
        ending = {"type": error.type, "signal": error.signal, "message": _pattern(error.message)}
        symptom: dict[str, object] = {"grade": "crash"} | {k: v for k, v in ending.items() if v}
        if error.signal and error.message:  # many ops fail the same check
            symptom["distinctive"] = False
            if ops := re.findall(r"raw_ops\.(\w+)", "".join(reading.scripts[:1])):
                symptom["context"] = rf"raw_ops\.{ops[-1]}\W"
        data["symptoms"] = {"reported-error": symptom}
    return data


def next_commands(name: str, made: Draft, listed: Collection[str]) -> list[str]:
    """Runs of the draft: on the reporter's install, where it worked, and on the newest release."""
    theirs = [version for version in made.versions if version in listed]
    worked = [version for version in made.worked if version in listed or f"{version}.0" in listed]
    others = [*worked, "latest"]
    if made.keras:  # it belongs to one TensorFlow, and may not install on the others
        first = f"--tf {theirs[0]} " if theirs else ""
        flags = [f"{first}--keras {made.keras}", f"--tf {','.join([*theirs[1:], *others])}"]
    else:
        flags = [f"--tf {','.join([*theirs, *others])}" if theirs or worked else ""]
    return [f"tfrepro run {name} {some}".rstrip() for some in flags]


def write(folder: Path, files: dict[str, str]) -> None:
    """All at once, since half a repro would make the whole catalog invalid."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    holder = Path(tempfile.mkdtemp(prefix=".new-", dir=folder.parent))
    try:
        (holder / folder.name).mkdir()
        for name, text in files.items():
            (holder / folder.name / name).write_text(text, encoding="utf-8")
        if os.path.lexists(folder):  # it may have been made while the report was read
            raise _taken(folder)
        (holder / folder.name).rename(folder)
    finally:
        shutil.rmtree(holder, ignore_errors=True)
