"""Reads a reporter's packages: `pip freeze`, `pip list`, `conda list` or a requirements.txt."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tfrepro.util import decoding
from tfrepro.util.errors import BadInput
from tfrepro.util.scrubbing import redact
from tfrepro.util.text import one_line, printable

LIMIT = 2000
"""Lines that name something. Colab, the largest usual list, has about 700."""
BUILDS = (
    *("tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tensorflow-macos", "tensorflow-intel"),
    *("tensorflow-cpu-aws", "tensorflow-aarch64", "tensorflow-rocm", "tensorflow-base"),
    *("tf-nightly", "tf-nightly-cpu", "tf-nightly-gpu", "tf-nightly-intel", "tf-nightly-macos"),
)
"""The names under which TensorFlow itself is distributed."""

_FORMS = "Give the output of `pip freeze`, `pip list` or `conda list`, or a requirements.txt."
_DECORATION = re.compile(
    r"[-\s]*|```.*|Package\s+Version\b.*|\[notice\].*|Using Python .*"
    r"|(.*[$>%!] ?)?(python3? -m |uv )?(pip3?|conda|mamba) (list|freeze|env export)\b.*"
    r"|(name|prefix|channels|dependencies|- pip):.*"
)
# `name version [build or location]` from a table, or `name=version[=build]` from a conda export.
_ROW = re.compile(r"([\w.-]+)(?:\s+|=)(\d[\w.+!*]*)(?:(?:\s+|=)([^\s;].*))?")
_PYTHON_BUILD = re.compile(r"py(\d|h|pi|_)")
_PATH = re.compile(r"[./~\\]|[A-Za-z]:\\|.*\bfile:|\S+\.(whl|zip|tar\.gz)$")


@dataclass(frozen=True, kw_only=True)
class Listing:
    requirements: tuple[str, ...]
    """By name and version alone, so that nothing but the user's own index is asked for them."""
    tensorflow: str | None
    """Its specifiers, such as `==2.17.1`. None if the file does not name it."""
    python: str
    set_aside: dict[str, list[str]]
    """The lines that cannot be honoured, under the reason."""


class _SetAside(Exception):
    """Its arguments are the reason, and what to call the line."""


def read(path: Path) -> Listing:
    found: list[Requirement] = []
    set_aside: dict[str, list[str]] = {}
    for count, line in enumerate(_lines(path, path.resolve().parent, set())):
        if count == LIMIT:
            raise BadInput(f"{path} has more than {LIMIT:,} lines of packages", _FORMS)
        try:
            found.append(_requirement(line))
        except _SetAside as aside:
            reason, name = aside.args
            set_aside.setdefault(reason, []).append(one_line(redact(name), 80))
    if not found:
        raise BadInput(f"{path} lists no package that an index could supply", _FORMS)
    builds = [str(r.specifier) for name in BUILDS for r in found if r.name == name]
    pythons = [re.match(r"==(3\.\d+)", str(r.specifier)) for r in found if r.name == "python"]
    others = {str(r) for r in found if r.name not in (*BUILDS, "python")}
    return Listing(
        requirements=tuple(sorted(others)),
        tensorflow=builds[0] if builds else None,
        python=next((match[1] for match in pythons if match), ""),
        set_aside=set_aside,
    )


def _lines(path: Path, root: Path, seen: set[Path]) -> Iterator[str]:
    """The lines that say something, with those of the files under `root` that `-r` includes."""
    seen.add(path.resolve())
    text = printable(decoding.read_input(path, _FORMS))
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        rows = json.loads(text)
        text = "\n".join(f"{r['name']} {r['version']} {r.get('build_string', '')}" for r in rows)
    section = ""
    for raw in text.replace("\\\n", " ").split("\n"):
        line = re.sub(r"(^| )(#|--hash\b).*", "", " ".join(raw.split())[:1000])
        section = line if line in ("channels:", "dependencies:") else section
        if _DECORATION.fullmatch(line) or section == "channels:":
            continue
        included = re.fullmatch(r"(?:-r|--requirement)[ =]?(.+)", line)
        other = (path.parent / included[1]).resolve() if included else None
        if other and other.is_relative_to(root) and other.is_file():
            yield from () if other in seen else _lines(other, root, seen)
        else:
            yield line.removeprefix("- ")


def _requirement(line: str) -> Requirement:
    text = line
    if row := _ROW.fullmatch(line):
        name, version, rest = row.groups("")
        if _PATH.match(rest):
            raise _SetAside("a local path", name)
        is_python = name in ("python", *BUILDS) or _PYTHON_BUILD.search(rest)
        # conda's NumPy needs mkl_fft and its kin, whose wheels need another NumPy.
        if rest and (not is_python or (name.startswith("mkl") and "pypi" not in rest)):
            raise _SetAside("conda-only", name)
        loose = "=" in line and not rest and version.count(".") < 2  # conda's `numpy=1.26`
        text = f"{name}=={version}" + (".*" if loose and "*" not in version else "")
    target = re.sub(r"^(-e|--editable)[ =]?", "", line)
    if target.startswith("-"):
        raise _SetAside("an option of pip's", line)
    if _PATH.match(target) or "://" in target:
        reason = "a local path" if _PATH.match(target) and "http" not in target else "a URL"
        raise _SetAside(reason, line.partition(" @ ")[0])
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise _SetAside("not a requirement", line) from None
    if requirement.url:
        raise _SetAside("a local path", requirement.name)
    requirement.name = canonicalize_name(requirement.name)
    return requirement
