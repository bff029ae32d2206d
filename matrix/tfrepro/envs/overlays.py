"""Completes a virtualenv with links to another's packages, and so to their bytecode too."""

import csv
import os
from collections.abc import Container
from pathlib import Path

from packaging.utils import canonicalize_name


def link(base: Path, overlay: Path, removed: Container[str]) -> None:
    """Give `overlay` every package of `base` but the `removed` ones. Its own files stay."""
    (site,) = base.glob("lib/python*/site-packages")
    kept: list[str] = []
    mixed = {site.relative_to(base).as_posix()}  # folders that cannot be linked as a whole
    for record in site.glob("*.dist-info/RECORD"):
        with record.open(encoding="utf-8", newline="") as file:
            names = [row[0] for row in csv.reader(file) if row]
        if canonicalize_name(record.parent.name.partition("-")[0]) in removed:
            mixed.update(str(p) for name in names for p in _inside(base, site, name).parents)
        else:
            kept += [name for name in names if "__pycache__" not in name]
    prefix, linked = site.relative_to(base).as_posix(), set[str]()
    for name in kept:
        if name.partition("/")[0] in linked:  # thousands of files need one link between them
            continue
        path = _inside(base, site, name)
        for part in [*reversed(path.parents[:-1]), path]:
            target = overlay / part
            if part != path and str(part) in mixed:
                target.mkdir(exist_ok=True)
            elif not os.path.lexists(target):
                _place(base, overlay, part)
            if target.is_symlink():
                if str(part.parent) == prefix:
                    linked.add(part.name)
                break


def _inside(base: Path, site: Path, name: str) -> Path:
    return Path(os.path.relpath(site / name, base))


def _place(base: Path, overlay: Path, part: Path) -> None:
    source, target = base / part, overlay / part
    if part.parent.name == "bin" and len(part.parts) == 2 and source.is_file():
        text = source.read_bytes()
        if text.startswith(b"#!"):  # a command must start the overlay's Python
            target.write_bytes(text.replace(bytes(base), bytes(overlay)))
            target.chmod(0o755)
            return
    target.symlink_to(source)
