"""Failures that reach the user: each has a cause, a remedy and an exit code."""

import difflib
import errno
from collections.abc import Iterable
from enum import IntEnum

DISK_REMEDY = "Free some space, run `tfrepro clean`, or point TFREPRO_CACHE at a larger disk."


class Exit(IntEnum):
    OK = 0
    DIFFERS = 1
    BAD_INPUT = 2
    NOT_RUN = 3
    INTERRUPTED = 130


class TfreproError(Exception):
    """Printed once by the command line, without a traceback."""

    exit_code = Exit.NOT_RUN

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n{remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy


class BadInput(TfreproError):
    """An argument, setting or file is wrong."""

    exit_code = Exit.BAD_INPUT


class CannotRun(TfreproError):
    """The request is sound, but this machine cannot carry it out."""


class InvalidFiles(BadInput):
    """Every problem found in the suite's files, each as `file: key: what is wrong`."""

    def __init__(self, problems: list[str]) -> None:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        listing = "".join(f"\n  {problem}" for problem in problems)
        super().__init__(f"{count} in the suite:{listing}", "The formats are in docs/repros.md.")
        self.problems = problems


def remedy_for(error: OSError) -> str:
    """What to do about a failed file operation, by its error number and never by its wording."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_REMEDY
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return (
            "Check its permissions. If it is the cache, point TFREPRO_CACHE at a writable folder."
        )
    return "Check the path."


def nearest(name: str, known: Iterable[str], cutoff: float = 0.0) -> list[str]:
    """The known names that look most like `name`."""
    names = list(known)
    containing = [other for other in names if name and name in other]
    close = difflib.get_close_matches(name, names, n=3, cutoff=max(cutoff, 0.6))
    return list(dict.fromkeys(close + containing))[:3] or difflib.get_close_matches(
        name, names, n=3, cutoff=cutoff
    )
