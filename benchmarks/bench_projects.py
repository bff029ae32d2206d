"""What a script's files and a notebook's magics cost, each beside the same work at its plainest."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import TFREPRO, Row, caller_env, timed

_LOAD = "import pathlib, sys, tfrepro.catalog.scripts as s; s.load(pathlib.Path(sys.argv[1]))"


def _magics(work: Path, lines: int) -> Row:
    seconds = []
    for count in (lines // 10, lines):
        cell = "".join(f"!pip install package{number}\n" for number in range(count)) + "x = 1"
        path = work / "magics.ipynb"
        path.write_text(json.dumps({"cells": [{"cell_type": "code", "source": cell}]}))
        command = [sys.executable, "-c", _LOAD, path]
        seconds.append(timed(f"{count} magics", command, caller_env(work)).seconds)
    small, large = seconds
    figures = f"{large:.1f} s, against {small:.1f} s for a tenth"
    return f"Reading a cell of {lines:,} `!pip` lines", figures, "linear", large < 12 * small


def _files(work: Path, megabytes: int) -> Row:
    data, script = work / "data", work / "counts.py"
    data.mkdir()
    for number in range(megabytes):
        (data / str(number)).write_bytes(os.urandom(1_000_000))
    script.write_text(f"import glob\nassert len(glob.glob('data/*')) == {megabytes}\n")
    (plain := work / "plain.py").write_text("import glob\n")
    run, env = [*TFREPRO, "run", "--tf", "2.15.1", "--no-cache"], caller_env(work)
    timed("the install", [*run, plain], env)
    alone = timed("no files", [*run, plain], env)
    given = timed("with files", [*run, script, "--files", data], env)
    copy = timed("cp -r", ["cp", "-r", data, work / "copy"], env)
    for folder in (data, work / "copy"):
        shutil.rmtree(folder)
    return (
        f"`--files` of {megabytes:,} MB",
        f"{given.seconds - alone.seconds:.1f} s more, against {copy.seconds:.1f} s for `cp -r`; "
        f"{given.megabytes:.0f} MB of memory, against {alone.megabytes:.0f} MB with no files",
        "memory does not grow",
        given.megabytes < alone.megabytes + 30,
    )


def rows(work: Path, jobs: int) -> Iterator[Row]:
    yield _magics(work, 20_000)
    yield _files(work, 1_000)
