"""The immutable nouns: what is claimed (repros) and what was seen (observations)."""

import hashlib
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from packaging.version import Version

Device = Literal["cpu", "gpu"]
BackendName = Literal["venv", "docker"]
Role = Literal["trigger", "workaround", "myth", "control"]
Kind = Literal["bug", "regression", "breaking-change", "by-design", "user-error"]
Grade = Literal["crash", "silent", "clear-error"]
Outcome = Literal[
    "ok", "exception", "exit", "signal", "timeout", "out-of-memory", "not-applicable", "not-run"
]

DEVICES: tuple[Device, ...] = ("cpu", "gpu")
SCHEMA = 1
OK = "ok"
DEFAULT_TIMEOUT = 120.0


def digest(*parts: object) -> str:
    """A short, stable hash of plain values. For one string it starts that string's SHA-256."""
    text = "\0".join(map(str, parts))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


@cache
def version_key(version: str) -> Version:
    """Sorts releases. Cached, because a table parses the same few strings very often."""
    return Version(version)


def minor_of(version: str) -> str:
    parsed = version_key(version)
    return f"{parsed.major}.{parsed.minor}"


@dataclass(frozen=True, kw_only=True)
class Symptom:
    name: str
    grade: Grade
    summary: str = ""
    type: str | None = None
    signal: int | None = None
    timeout: bool = False
    message: str | None = None
    distinctive: bool = True
    context: str | None = None
    pasted: str | None = None
    raised_in: str | None = None

    @property
    def effect(self) -> Literal["hang"] | Grade:
        """The grade as readers are told it: nobody calls a hang a crash."""
        return "hang" if self.timeout and self.grade == "crash" else self.grade


@dataclass(frozen=True, kw_only=True)
class ChangePoint:
    since: str
    outcome: str
    device: Device = "cpu"


@dataclass(frozen=True, kw_only=True)
class NoWorkaround:
    releases: str = ""
    reason: str


@dataclass(frozen=True, kw_only=True)
class Case:
    """A script and how to run it. A loose script is a case with no role."""

    name: str
    path: Path
    source: str
    role: Role | None = None
    summary: str = ""
    expect: tuple[ChangePoint, ...] = ()
    releases: str = ""
    device: Device | None = None
    packages: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    timeout: float | None = None
    fixes: tuple[str, ...] = ()
    cost: str = ""
    snippet: str = ""
    """The source of the definitions that a reader copies from a workaround."""
    no_workaround: tuple[NoWorkaround, ...] = ()

    @cached_property
    def script_hash(self) -> str:
        return digest(self.source)

    @cached_property
    def setup_hash(self) -> str:
        """Changes when the manifest runs the same script under other conditions."""
        return digest(self.packages, self.env) if self.packages or self.env else ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Repro:
    name: str
    path: Path
    title: str
    kind: Kind
    cause: str
    issues: tuple[str, ...] = ()
    reported_on: tuple[str, ...] = ()
    draft: bool = False
    symptoms: dict[str, Symptom]
    cases: dict[str, Case]

    def with_role(self, role: Role) -> list[Case]:
        return [case for case in self.cases.values() if case.role == role]


@dataclass(frozen=True, kw_only=True)
class Environment:
    """What was really installed where a script ran."""

    python: str
    platform: str
    lock: str
    packages: dict[str, str] = field(default_factory=dict)
    gpu: str = ""
    """The card and driver, as the GPU probe found them."""

    @cached_property
    def id(self) -> str:
        return digest(
            self.python, self.platform, self.lock, sorted(self.packages.items()), self.gpu
        )


@dataclass(frozen=True, kw_only=True, slots=True)
class Result:
    """How one execution ended, unclassified."""

    outcome: Outcome
    type: str | None = None
    message: str = ""
    """The exception's message, or the reason why nothing ran."""
    signal: int | None = None
    exit_code: int | None = None
    log: str = ""

    @property
    def measured(self) -> bool:
        return self.outcome not in ("not-run", "not-applicable")


@dataclass(frozen=True, kw_only=True, slots=True)
class Observation:
    """One script in one environment."""

    repro: str | None
    case: str
    tensorflow: str
    device: Device = "cpu"
    backend: BackendName = "venv"
    variant: str = ""
    """The flags that made this run differ from the standard cell, such as `--with numpy==2.0`."""
    result: Result
    others: tuple[Result, ...] = ()
    """Results of repeats, or of other shards, that were not the same as `result`."""
    conflict: bool = False
    """Whether `others` came from merging separate runs, and not from repeats."""
    script: str = ""
    setup: str = ""
    key: str = ""
    """Hash of everything that the result depends on."""
    environment: Environment | None = None
    mode: Literal["fresh", "forked"] = "fresh"
    network: Literal["loopback", "host"] = "loopback"
    time: str = ""
    seconds: float = 0.0

    @property
    def slot(self) -> tuple[str, ...]:
        """A later observation with the same slot replaces this one."""
        owner = self.repro or f"/{self.script}"  # loose scripts may share a name
        return (owner, self.case, self.tensorflow, self.device, self.backend, self.variant)
