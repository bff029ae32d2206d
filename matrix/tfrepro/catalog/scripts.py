"""Reads a script as people have it: any usual encoding, a notebook, or with PEP 723 metadata."""

import ast
import contextlib
import json
import re
import tomllib
import warnings
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from tfrepro.catalog import notebooks
from tfrepro.catalog.manifests import MANIFEST
from tfrepro.catalog.releases import is_tensorflow
from tfrepro.model.claims import Case
from tfrepro.util import decoding, reporter
from tfrepro.util.decoding import read_text
from tfrepro.util.errors import BadInput
from tfrepro.util.text import one_line

_COOKIE = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")
_METADATA = re.compile(r"(?m)^# /// script[ \t]*\n((?:#(?: .*)?\n)*?)# ///[ \t]*$")


def is_in_a_draft(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return tomllib.loads(read_text(path.resolve().with_name(MANIFEST))).get("draft") is True
    return False


def load(path: Path) -> Case:
    """A case whose source is plain Python, whatever form the file has."""
    is_notebook = path.suffix.lower() == ".ipynb"
    smaller = "Clear its outputs, and save it again." if is_notebook else "Move its data out of it."
    source = decoding.read_input(path, smaller).rstrip("\x1a")
    if _is_binary(source):
        raise BadInput(f"{path} is not a text file", "Give a Python script or a notebook.")
    packages: tuple[str, ...] = ()
    cells = (
        notebooks.cells_of_notebook(path, source)
        if is_notebook
        else notebooks.cells_of_export(source)
    )
    if cells is not None:
        plain = notebooks.convert(cells, path.parent)
        source, packages = plain.source, plain.packages
        for note in plain.notes:
            reporter.note(f"{path.name}: {note}")
    if not any(line.strip() and not line.lstrip().startswith("#") for line in source.split("\n")):
        raise BadInput(f"{path} holds no code", "Give a Python script or a notebook.")
    return Case(
        name=path.stem,
        path=path,
        role=None,
        source=_COOKIE.sub(r"\1utf-8", source),  # the worker saves it as UTF-8
        packages=tuple(dict.fromkeys(_dependencies(path, source) + packages)),
    )


def _is_binary(text: str) -> bool:
    """Binary data that passes for UTF-16 has no NUL, but has other bytes that no one types."""
    if re.search(r"[\0-\x08]", text):
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
        except (SyntaxError, ValueError):
            return True
    return False


def with_metadata(source: str, packages: Sequence[str]) -> str:
    """The script with a PEP 723 block that names `packages`, unless it has one or needs none."""
    if not packages or _METADATA.search(source):
        return source
    return f"# /// script\n# dependencies = {json.dumps(list(packages))}\n# ///\n{source}"


def _dependencies(path: Path, source: str) -> tuple[str, ...]:
    block = _METADATA.search(source)
    if not block:
        return ()
    try:
        metadata = tomllib.loads(re.sub(r"(?m)^# ?", "", block[1]))
        listed = metadata.get("dependencies", [])
        if not isinstance(listed, list):
            raise TypeError("dependencies must be a list")
        requirements = [Requirement(text) for text in listed]
    except (tomllib.TOMLDecodeError, InvalidRequirement, TypeError) as error:
        raise BadInput(
            f"{path}: its `# /// script` block is wrong: {str(error).splitlines()[0]}",
            'Write it like: # dependencies = ["h5py==3.1.0"]',
        ) from None
    if python := metadata.get("requires-python"):
        reporter.note(
            f"{path.name}: set aside requires-python {one_line(str(python), 40)}, because each "
            "release has its own Python; --python chooses another"
        )
    for requirement in filter(is_tensorflow, requirements):
        reporter.note(
            f"{path.name}: set aside the dependency {requirement}, because --tf chooses the release"
        )
    return tuple(str(item) for item in requirements if not is_tensorflow(item))
