"""The folder that a script runs in, and the files that go beside it."""

from __future__ import annotations

import binascii
import contextlib
import os
import shutil
import tempfile

from .streams import Message


def enter(folder: str) -> None:
    os.chdir(folder)
    os.environ.update(HOME=folder, TMPDIR=folder, PWD=folder)
    tempfile.tempdir = None


def receive(piece: Message, scratch: str, failures: dict[str, str]) -> None:
    """Add to a file of a bundle. A failure is told to the scripts that need the bundle."""
    path = os.path.join(scratch, piece["bundle"], piece["file"])
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "ab") as file:
            file.write(binascii.a2b_base64(piece["data"]))
        os.chmod(path, piece["mode"])
    except OSError as error:
        failures[piece["bundle"]] = f"{piece['file']} could not be copied: {error.strerror}"


def furnish(request: Message) -> None:
    """Make the script's folder. Forks share a bundle, so each gets a copy."""
    folder = request["folder"]
    bundle = os.path.join(os.path.dirname(folder), request["bundle"])
    if request["failure"]:
        raise OSError(request["failure"])
    if not request["bundle"]:
        os.mkdir(folder)
    elif request["preloaded"]:
        shutil.copytree(bundle, folder)
    else:
        os.rename(bundle, folder)
    enter(folder)
    for name in request["folders"]:
        os.makedirs(name, exist_ok=True)
    with open(request["name"], "w", encoding="utf-8") as file:
        file.write(request["source"])
    for name, target in request["links"]:
        with contextlib.suppress(FileExistsError):
            os.symlink(target, name)
