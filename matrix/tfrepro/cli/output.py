"""Messages and progress. They go to stderr, so that stdout holds the answer alone."""

import contextlib
import sys
from collections.abc import Iterator

from rich.console import Console
from rich.status import Status
from rich.text import Text

from tfrepro.util.errors import TfreproError
from tfrepro.util.text import printable

_stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def stdout() -> Console:
    width = min(Console().width, 100) if sys.stdout.isatty() else 100
    return Console(width=max(width, 60), markup=False, highlight=False, emoji=False)


def say(text: str) -> None:
    print(printable(text))


def note(text: str) -> None:
    _stderr.print(printable(text), style="dim")


def warn(text: str) -> None:
    _stderr.print(Text.assemble(("warning: ", "bold yellow"), printable(text)))


def show_error(error: TfreproError) -> None:
    _stderr.print(Text.assemble(("error: ", "bold red"), printable(str(error))))


class Progress:
    """A line for each step, and in a terminal a live count."""

    def __init__(self, total: int | None, status: Status | None) -> None:
        self._total, self._done, self._status = total, 0, status

    def _count(self) -> str:
        return f"[{self._done}/{self._total}]" if self._total else f"[{self._done}]"

    def note(self, text: str) -> None:
        note(f"{self._count()} {text}")

    def finished(self, name: str) -> None:
        self._done += 1
        if self._status:
            self._status.update(Text(printable(f"{self._count()} finished {name}")))


@contextlib.contextmanager
def progress(total: int | None = None) -> Iterator[Progress]:
    live = _stderr.status("starting") if _stderr.is_terminal else contextlib.nullcontext()
    with live as status:
        yield Progress(total, status)
