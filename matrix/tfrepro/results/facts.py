"""All that is known of one repro, as plain data: its texts, and how each script ended everywhere.

`gathering` makes these from a table, and `advice` draws conclusions from them. This module
imports no manifest, store or validation, so that an answer from the compiled index comes at once.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple, get_args

from tfrepro.model.places import Device, Series, in_releases, minor_of, version_key

# A whole repro at one place, worst first.
Status = Literal[
    "crash",
    "hang",
    "silent",
    "clear-error",
    "blocked",
    "unmatched",
    "conflict",
    "flaky",
    "stale",
    "not-run",
    "ok",
    "not-applicable",
]
STATUSES: tuple[Status, ...] = get_args(Status)
FAILING = STATUSES[:4]
UNMEASURED: tuple[Status, ...] = ("stale", "not-run", "not-applicable")
WORDS: dict[Status, str] = {
    "crash": "crashes",
    "hang": "hangs",
    "silent": "fails silently",
    "clear-error": "fails with a clear error",
    "ok": "not affected",
    "blocked": "blocked by another failure",
    "unmatched": "fails in an unrecognised way",
    "conflict": "conflicting results",
    "flaky": "flaky",
    "stale": "stale",
    "not-run": "not measured",
    "not-applicable": "not applicable",
}
CHECKS_NOTHING = "ran to its end, but checks nothing"


class Line(NamedTuple):
    """A series on a device: installs in an order, so that they can be told as ranges."""

    series: Series
    device: Device
    lead: str
    """What stands before a range of it, such as `Keras`."""
    heading: str


class Install(NamedTuple):
    """A place in a line, before any script's own packages are added to it."""

    tensorflow: str
    keras: str = ""
    """The one that was installed. Empty up to TensorFlow 2.4, which has Keras inside it."""
    device: Device = "cpu"
    day: str = ""
    """The day of its dependencies. Empty for the release's own."""
    pins: str = ""
    """What its series forces, such as `keras==3.5.0`."""
    line: int = -1
    label: str = ""
    """Its name in a range."""
    when: str = ""
    """Such as `as installed on 2026-12-24`."""
    flags: str = ""
    """What asks `tfrepro run` for it."""
    python: str = ""
    works: bool = False
    """Whether TensorFlow was seen to import, fit, save and load."""
    broken_by: str = ""
    """The repro that kept it from doing so."""


class Ending(NamedTuple):
    """How one script ended at one install."""

    status: Status
    detail: str = ""
    """The symptom's name, the repro that blocked it, or the error that nothing recognises."""


class Outcome(NamedTuple):
    """A repro at one install. Most installs share theirs with their neighbours."""

    endings: dict[str, Ending]
    imports: bool = True
    day: str = ""
    """When it was last measured."""
    card: str = ""
    keras: str = ""
    """The Keras that its triggers forced in place of the install's."""
    local: bool = False
    beside: tuple[str, ...] = ()
    """Results that say something else, and did not replace the ones used."""
    unproven: tuple[str, ...] = ()
    """The workarounds that pin what no working install of this release has."""


class Form(NamedTuple):
    """One way in which the failure shows: a manifest's symptom."""

    name: str
    effect: Status
    summary: str
    sign: str
    other_causes: tuple[str, ...]
    error: str
    """What a script really printed, on the install that `error_on` names."""
    error_on: str


class Script(NamedTuple):
    """A manifest's case."""

    name: str
    role: str
    summary: str
    releases: str
    forces: tuple[str, ...]
    """The packages and variables that it adds to every install."""
    checks: bool
    """Whether it asserts anything."""
    source: str
    """Only for a trigger."""
    fixes: tuple[str, ...]
    paste: str
    language: str
    cost: str
    price: int
    why: str
    no_workaround: tuple[tuple[str, str], ...]
    """Releases, and the reason why a trigger has no workaround there."""

    @property
    def pins(self) -> bool:
        return self.language == "sh" and "pip install" in self.paste

    def exists_on(self, tensorflow: str) -> bool:
        return in_releases(self.releases, tensorflow)


@dataclass(frozen=True, eq=False)
class Row:
    install: Install
    outcome: Outcome

    @cached_property
    def tensorflow(self) -> str:
        return self.install.tensorflow

    @cached_property
    def keras(self) -> str:
        return self.outcome.keras or self.install.keras

    @property
    def usual(self) -> bool:
        """Whether its series forces nothing but a Keras, so that two versions name it."""
        return self.install.pins in ("", f"keras=={self.install.keras}")

    def status(self, scripts: Iterable[str]) -> Status:
        """The worst that any of them does. It is `ok` only if none is unknown."""
        found = [self.outcome.endings[name].status for name in scripts]
        return min(found, key=STATUSES.index) if found else "not-applicable"

    def measured(self, scripts: Iterable[str]) -> bool:
        return any(self.outcome.endings[name].status not in UNMEASURED for name in scripts)

    def failing(self, scripts: Iterable[str]) -> list[str]:
        return [name for name in scripts if self.outcome.endings[name].status in FAILING]

    def ran(self, scripts: Collection[str]) -> list[str]:
        """Those on which a verdict rests: the failing ones, or else all that were measured."""
        return self.failing(scripts) or [name for name in scripts if self.measured([name])]


@dataclass(frozen=True, eq=False, kw_only=True)
class Facts:
    """Every text in it has been scrubbed, and so may be posted."""

    name: str
    title: str
    kind: str
    family: str
    cause: str
    threads: tuple[str, ...]
    same_message: tuple[str, ...]
    reported_on: tuple[str, ...]
    symptoms: dict[str, Form]
    scripts: dict[str, Script]
    lines: tuple[Line, ...]
    rows: tuple[Row, ...]
    """Every install of every line, measured or not, in the order of `lines` and oldest first."""
    open_threads: tuple[str, ...] = ()

    @cached_property
    def triggers(self) -> list[str]:
        """The scripts that decide its status: its triggers, or in a suite of checks, all."""
        return [script.name for script in self.with_role("trigger")] or list(self.scripts)

    @cached_property
    def measured(self) -> list[Row]:
        return [row for row in self.rows if row.measured(self.triggers)]

    @cached_property
    def affected(self) -> list[Row]:
        return [row for row in self.measured if row.failing(self.triggers)]

    @cached_property
    def by_release(self) -> dict[str, list[Row]]:
        """The measured installs of each TensorFlow."""
        found: dict[str, list[Row]] = {}
        for row in self.measured:
            found.setdefault(row.tensorflow, []).append(row)
        return found

    @cached_property
    def _positions(self) -> dict[Row, int]:
        return {row: number for number, row in enumerate(self.rows)}

    @cached_property
    def only_on_a_gpu(self) -> bool:
        return {row.install.device for row in self.affected} == {"gpu"}

    def with_role(self, role: str) -> list[Script]:
        return [script for script in self.scripts.values() if script.role == role]

    def on(self, series: str, device: Device = "cpu") -> list[Row]:
        wanted = {n for n, line in enumerate(self.lines) if line[:2] == (series, device)}
        return [row for row in self.rows if row.install.line in wanted]

    def showing(self, row: Row, symptom: str | None) -> list[str]:
        """The triggers with that symptom, or any. A myth stands for those that it claims to fix."""
        if symptom is None:
            return row.failing(self.triggers)
        shown = {
            name
            for script in map(self.scripts.__getitem__, row.failing(self.scripts))
            if row.outcome.endings[script.name].detail == symptom
            for name in (script.name, *script.fixes)
        }
        return [name for name in self.triggers if name in shown]

    def workarounds(self, row: Row, triggers: Collection[str]) -> list[Script]:
        """Those verified at an install for some of these triggers: cheapest first, then widest."""
        failing = set(row.failing(triggers))
        found = [
            script
            for script in self.with_role("workaround")
            if failing.intersection(script.fixes) and row.status([script.name]) == "ok"
        ]
        return sorted(found, key=lambda fix: (fix.price, -len(failing.intersection(fix.fixes))))

    def verdict(self, row: Row, scripts: Collection[str] | None = None) -> str:
        """A status in words, with what blocks it, and whether it rests on this machine alone."""
        names = self.triggers if scripts is None else scripts
        status, endings = row.status(names), [row.outcome.endings[name] for name in names]
        text = WORDS[status]
        if status == "blocked":
            blockers = sorted({e.detail for e in endings if e.status == "blocked" and e.detail})
            text = blocked(blockers, imports=row.outcome.imports)
        elif status == "ok" and not any(self.scripts[name].checks for name in names):
            text = CHECKS_NOTHING
        return f"{text} (a local result)" if row.outcome.local else text

    def forced(self, scripts: Iterable[str]) -> list[str]:
        """What every one of these scripts adds to an install."""
        return common([self.scripts[name].forces for name in scripts])

    def describe(self, row: Row, scripts: Collection[str] | None = None) -> str:
        """The whole install on which some scripts ran; those that fail there, if any does."""
        names = self.triggers if scripts is None else scripts
        ran = row.ran(names)
        install = row.install if ran else row.install._replace(when="")
        return describe(install, self.forced(ran), row.outcome.card)

    def spans(self, rows: Iterable[Row]) -> str:
        """Rows of one line, as in `2.2.0–2.3.4, 2.5.0`. A range covers no row that is left out."""
        runs: list[list[str]] = []
        follows = -1
        for row in rows:
            alone = version_key(row.tensorflow).is_prerelease
            if alone or self._positions[row] != follows:
                runs.append([])
            runs[-1].append(row.install.label)
            follows = -1 if alone else self._positions[row] + 1
        return ", ".join(f"{r[0]}–{r[-1]}" if len(r) > 1 else r[0] for r in runs)

    def where(self, rows: Iterable[Row], scripts: Iterable[str] = ()) -> str:
        """Ranges on each line, with what the scripts added, as in `2.17.1, plus numpy==2.0.0`."""
        text = "; ".join(
            f"{self.lines[line].lead} {self.spans(some)}".lstrip()
            for line, some in groupby(rows, lambda row: row.install.line)
        )
        added = plus(self.forced(scripts))
        return text and text + (added.replace(",", "; each", 1) if ";" in text else added)


def blocked(blockers: list[str], *, imports: bool) -> str:
    names = ", ".join(blockers)
    if imports:
        return f"blocked by {names}"
    return f"TensorFlow does not import ({names})" if names else "TensorFlow does not import"


def describe(install: Install, forced: Collection[str], card: str) -> str:
    """As in `2.17.1 with Keras 3.6.0, as installed on ..., plus numpy==2.0.0 (CPU)`."""
    replaced = any(item.startswith(("keras=", "keras<", "keras>")) for item in forced)
    keras = f" with Keras {install.keras}" if install.keras and not replaced else ""
    when = f", {install.when}" if install.when else ""
    pins = [pin for pin in install.pins.split() if not pin.startswith("keras==")]
    added = plus([for_release(item, install.tensorflow) for item in (*pins, *forced)])
    return f"{install.tensorflow}{keras}{when}{added} ({device_name(install.device, card)})"


def device_name(device: Device, card: str) -> str:
    return "CPU" if device == "cpu" else f"GPU: {card}" if card else "GPU"


def common(lists: list[tuple[str, ...]]) -> list[str]:
    """The items that all of them have."""
    return [item for first in lists[:1] for item in first if all(item in rest for rest in lists)]


def plus(forced: Collection[str]) -> str:
    """What was added to an install, to stand after its name."""
    listed = " and ".join(", ".join(forced).rsplit(", ", 1))
    return listed and f", plus {listed}".replace("{minor}", "X.Y")


def for_release(text: str, tensorflow: str) -> str:
    """Fills in `{minor}`, by which a manifest pins a package that follows TensorFlow's numbers."""
    return text.replace("{minor}", minor_of(tensorflow))
