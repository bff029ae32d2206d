"""What runs."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tfrepro.model.claims import Failure
from tfrepro.util.text import digest

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True, slots=True)
class File:
    """A file to copy into the script's folder. Its content stays on disk until it is sent."""

    name: str
    path: Path
    sha256: str
    executable: bool = False


@dataclass(frozen=True)
class Files:
    """All that lies beside a script."""

    copies: tuple[File, ...] = ()
    folders: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """A second name for a file or folder, and its first."""

    @cached_property
    def id(self) -> str:
        """Changes with any name or content, and is empty when there is nothing."""
        parts = [(file.name, file.sha256, file.executable) for file in self.copies]
        return digest(parts, self.folders, self.links) if parts or self.folders else ""


@dataclass(frozen=True, kw_only=True)
class Payload:
    """A script, and all that it is given besides its place. It yields a result, or one per test."""

    name: str
    source: str
    env: tuple[tuple[str, str], ...] = ()
    timeout: float = DEFAULT_TIMEOUT
    files: Files = field(default=Files(), repr=False)
    arguments: tuple[str, ...] = field(default=(), repr=False)
    outside: str = field(default="", repr=False)
    """A fingerprint of the paths on this machine that its variables and arguments name."""
    origin: Path | None = field(default=None, repr=False)
    """The folder of a script that was not written for the sandbox, and may need what that lacks."""
    claims: Failure | None = field(default=None, repr=False)
    """A draft's symptoms. They are results even where they look like something lacking."""
    per_test: bool = field(default=False, repr=False)
    """Whether each test is a result of its own, and has the whole timeout."""
    skip: frozenset[str] = field(default=frozenset(), repr=False)
    """The tests that an earlier process has dealt with."""

    @property
    def identity(self) -> tuple[object, ...]:
        """All that its result depends on. For a catalog script, that is the first four fields."""
        more = (self.files.id, self.arguments, self.outside, self.per_test, bool(self.origin))
        return (repr(self), *more) if any(more) else (repr(self),)
