"""The answer, on stdout. Everything else goes through the reporter."""

import sys
from typing import TYPE_CHECKING

from tfrepro.util.text import printable

if TYPE_CHECKING:
    from rich.console import Console


def stdout() -> "Console":
    from rich.console import Console  # slow to load, and only tables need it

    width = min(Console().width, 100) if sys.stdout.isatty() else 100
    return Console(width=max(width, 60), markup=False, highlight=False, emoji=False)


def say(text: str) -> None:
    print(printable(text))
