"""Moves unpacked wheels into an image: `layer.py FOLDER SITE REMOVED...`. Executed, never imported.

The base interpreter runs it, not the environment's, so no code of those wheels runs in a build.
It uses the standard library of Python 3.7.
"""

import compileall
import contextlib
import csv
import re
import shutil
import sys
from pathlib import Path


def remove(record: Path) -> None:
    site = record.parent.parent
    rows = csv.reader(record.read_text(encoding="utf-8").splitlines())
    files = [site / row[0] for row in rows if row]
    for file in files:
        with contextlib.suppress(OSError):
            file.unlink()
    folders = {folder for file in files for folder in file.parents if site in folder.parents}
    for folder in sorted(folders, reverse=True):  # one left behind could still be imported
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        with contextlib.suppress(OSError):
            folder.rmdir()


def main() -> None:
    source, site, removed = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    commands = site.parents[2] / "bin"
    for record in list(site.glob("*.dist-info/RECORD")):
        if re.sub(r"[_.]+", "-", record.parent.name.partition("-")[0]).lower() in removed:
            remove(record)
    compileall.compile_dir(str(source), quiet=2, workers=0)
    for file in [path for path in source.rglob("*") if path.is_file()]:
        target = site / file.relative_to(source)
        if file.parent == source / "bin":
            target = commands / file.name
            text = file.read_bytes()
            if re.match(
                rb"#!.*python", text
            ):  # it names the Python of the machine that unpacked it
                file.write_bytes(b"#!%s/python\n%s" % (bytes(commands), text.partition(b"\n")[2]))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(str(file), str(target))
    shutil.rmtree(source)


if __name__ == "__main__":
    main()
