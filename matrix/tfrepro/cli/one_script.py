"""What `bisect` and `reduce` share: they take one script, and may follow one pattern."""

import re
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from tfrepro.results.suite import Suite
from tfrepro.run import plan
from tfrepro.util.errors import BadInput

Words = Annotated[
    list[str],
    Argument(metavar="SCRIPT [-- ARGS]", help="A script, a notebook, or repro/case."),
]
Match = Annotated[
    str | None, Option("--match", metavar="REGEX", help="Follow only this error or output.")
]


def target(suite: Suite, names: Sequence[str], *, trusted: bool) -> plan.Target:
    if len(names) != 1:
        raise BadInput(
            f"this command takes one script, and was given {len(names)}",
            "Put the script's own arguments after --, and quote a range of releases.",
        )
    first, *others = plan.choose_targets(suite.catalog, names, trusted=trusted)
    if others:
        raise BadInput(
            f"{names[0]} has several cases", f"Name one: {names[0].rstrip('/')}/{first[1].name}"
        )
    return first


def pattern(text: str | None) -> re.Pattern[str] | None:
    try:
        compiled = None if text is None else re.compile(text)
    except re.error as error:
        raise BadInput(f"--match {text!r} is not a regex: {error}", "Escape ( [ and *.") from None
    if compiled and compiled.search(""):
        raise BadInput(f"--match {text!r} matches anything", "Give some words of the error.")
    return compiled
