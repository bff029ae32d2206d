"""What a manifest claims. Each class is also the shape of its table in repro.toml.

A field that is `GIVEN` comes from the folder, and is not a key that a manifest may set.
"""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tfrepro.model.patterns import Pattern
from tfrepro.model.places import Device, in_releases, version_key
from tfrepro.model.shapes import (
    SCHEMA,
    Link,
    Many,
    PinText,
    Prose,
    Regex,
    Shape,
    Specifiers,
    VersionText,
)
from tfrepro.util.text import digest

Role = Literal["trigger", "workaround", "myth", "control"]
Kind = Literal["bug", "regression", "breaking-change", "by-design", "user-error"]
Grade = Literal["crash", "silent", "clear-error"]
GivesUp = Literal["nothing", "upgrades", "speed", "features", "data"]
"""The kinds of a workaround's cost, cheapest first."""
Word = Annotated[str, Field(pattern=r"^\w+$")]
Text = Annotated[Prose, Field(min_length=1)]

OK = "ok"
GIVEN = "given"
_CHECK = re.compile(r"(?m)^[^#\n]*?(?:\bassert|\braise\b|\bexit\()")


def _known_schema(schema: int) -> int:
    if schema != SCHEMA:
        raise ValueError(f"this tfrepro reads schema {SCHEMA}, not {schema}; upgrade tfrepro")
    return schema


def _as_a_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _full_version(text: str) -> str:
    """`2.3` as `2.3.0`, so that a change point and a release can be compared as strings."""
    version = version_key(text)
    base = ".".join(map(str, (*version.release, 0, 0)[:3]))
    return str(version).replace(version.base_version, base, 1)


class Symptom(Shape):
    name: Annotated[str, GIVEN]
    grade: Grade
    summary: str = ""
    type: Word | None = None
    signal: Annotated[int, Field(gt=0)] | None = None
    timeout: bool = False
    message: Regex | None = None
    distinctive: bool = True
    context: Regex | None = None
    pasted: Regex | None = None
    raised_in: Regex | None = None
    requires: Regex | None = None
    """What a pasted traceback must show near the message. A bare message needs nothing."""
    unless: Regex | None = None
    """What shows, near the message, that it has another cause."""
    sign: Prose = ""
    """How a reader knows that a message with several causes has this one."""
    other_causes: Many[Text] = ()
    """Causes of the same message that this repro does not show, each with how to recognise it."""

    @model_validator(mode="after")
    def _one_ending(self) -> Self:
        if sum(map(bool, (self.type, self.signal, self.timeout))) != 1:
            raise ValueError("give exactly one of type, signal and timeout")
        return self

    @property
    def effect(self) -> Literal["hang"] | Grade:
        """The grade as readers are told it: nobody calls a hang a crash."""
        return "hang" if self.timeout and self.grade == "crash" else self.grade


class ChangePoint(Shape):
    since: Annotated[VersionText, AfterValidator(_full_version)]
    until: Annotated[VersionText, AfterValidator(_full_version)] | None = None
    """The last release that it speaks for, where the next ones were not run."""
    outcome: str
    device: Device = "cpu"


class NoWorkaround(Shape):
    releases: Specifiers = ""
    reason: Text


class Edit(Shape):
    """A workaround that is one line: as a trigger has it, and as it should be."""

    before: Annotated[str, Field(min_length=1)]
    after: Annotated[str, Field(min_length=1)]


class Case(Shape):
    """A script and how to run it. A loose script is a case with no role."""

    name: Annotated[str, GIVEN]
    path: Annotated[Path, GIVEN]
    source: Annotated[str, GIVEN]
    summary: Annotated[str, GIVEN] = ""
    paste: Annotated[str, GIVEN] = ""
    """What a reader is shown of a workaround, in `paste_language`."""
    fixes_keras: Annotated[bool, GIVEN] = False
    """Whether a trigger that it fixes uses Keras, which a workaround may do without."""
    role: Role | None
    expect: Many[ChangePoint] = ()
    releases: Specifiers = ""
    """Where the script can exist. Elsewhere it is not applicable."""
    measured_on: Annotated[Many[Specifiers], BeforeValidator(_as_a_list)] = ("",)
    """Where a run of everything measures it, to limit the cost. Elsewhere it is not measured."""
    not_measured_with: Many[PinText] = ()
    """The pins of a series with which the script cannot get as far as its subject."""
    device: Device | None = None
    packages: Many[PinText] = ()
    env: dict[Word, str] = Field(default_factory=dict)
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    fixes: Many[str] = ()
    cost: Prose = ""
    gives_up: GivesUp = "nothing"
    why: Prose = ""
    """Why a myth's advice fails."""
    snippet: Many[str] = ()
    use: str = ""
    """The part of a workaround's script that best shows its snippet in use."""
    change: Edit | None = None
    shown_as: dict[str, str] = Field(default_factory=dict)
    """Parts of `change` or `use` that are the script's own, and what a reader would have there."""
    command: str = ""
    """The shell command that a workaround amounts to, where it is only a pin or a variable."""
    no_workaround: Many[NoWorkaround] = ()
    install_check: bool = False
    """Whether it imports, fits, saves and loads, and so proves an install that passes it."""
    patterns: Many[Pattern] = ()

    def __hash__(self) -> int:
        return hash(self.name)

    def is_measured_on(self, version: str) -> bool:
        return any(in_releases(specifiers, version) for specifiers in self.measured_on)

    @cached_property
    def script_hash(self) -> str:
        return digest(self.source)

    @cached_property
    def setup_hash(self) -> str:
        """Changes when the manifest runs the same script under other conditions."""
        variables = tuple(sorted(self.env.items()))
        return digest(self.packages, variables) if self.packages or variables else ""

    @property
    def paste_language(self) -> str:
        return "sh" if self.command else "diff" if self.change else "python"

    @property
    def price(self) -> int:
        """Orders workarounds, cheapest first."""
        return get_args(GivesUp).index(self.gives_up)

    @cached_property
    def checks(self) -> bool:
        """Whether it asserts anything. One that does not has run, and has not passed."""
        return bool(_CHECK.search(self.source))

    @cached_property
    def uses_keras(self) -> bool:
        return self.fixes_keras or "keras" in self.source.lower()


class Failure(Shape):
    """A repro without its scripts: enough to recognise its error, and much quicker to load."""

    name: Annotated[str, GIVEN]
    schema_version: Annotated[int, AfterValidator(_known_schema)] = Field(alias="schema")
    title: Text
    kind: Kind
    family: Text = "Other"
    """The heading under which reports show it."""
    cause: Text
    issues: Many[Link] = ()
    open_issues: Many[Link] = ()
    """Those of `issues` that were open when they were last read."""
    same_message: Many[Link] = ()
    """Threads that show its message, and may have another cause."""
    reported_on: Many[VersionText] = ()
    reported_keras: Many[VersionText] = ()
    """The Keras releases that its reports name, where the failure is Keras's own."""
    draft: bool = False
    sign: Prose = ""
    other_causes: Many[Text] = ()
    symptoms: dict[str, Symptom] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _share_with_symptoms(self) -> Self:
        """Releases word one message in many ways, and its causes are then stated only once."""
        for name, own in self.symptoms.items():
            if not own.distinctive and (self.sign or self.other_causes):
                causes = tuple(dict.fromkeys((*self.other_causes, *own.other_causes)))
                shared = {"sign": own.sign or self.sign, "other_causes": causes}
                self.symptoms[name] = own.model_copy(update=shared)
        return self

    def __hash__(self) -> int:
        return hash(self.name)


class Repro(Failure):
    path: Annotated[Path, GIVEN]
    cases: dict[str, Case]

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def needs_gpu(self) -> bool:
        """Whether, from their last change points on, its triggers fail on a GPU and on no CPU."""
        triggers = self.with_role("trigger")
        last = {(case, point.device): point.outcome for case in triggers for point in case.expect}
        return {device for (_, device), outcome in last.items() if outcome != OK} == {"gpu"}

    def with_role(self, role: Role) -> list[Case]:
        return [case for case in self.cases.values() if case.role == role]
