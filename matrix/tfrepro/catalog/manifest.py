"""The keys of repro.toml. Rules that span several keys or files are in `catalog`."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from tfrepro.catalog.validation import Regex, RequirementText, Shape, Specifiers, VersionText
from tfrepro.model import SCHEMA, Device, Grade, Kind, Role

Text = Annotated[str, Field(min_length=1)]


def _known_schema(schema: int) -> int:
    if schema != SCHEMA:
        raise ValueError(f"this tfrepro reads schema {SCHEMA}, not {schema}; upgrade tfrepro")
    return schema


def _web_address(link: str) -> str:
    if not link.startswith(("https://", "http://")):
        raise ValueError(f"{link!r} is not an http(s) link")
    return link


class SymptomShape(Shape):
    grade: Grade
    summary: str = ""
    type: Annotated[str, Field(pattern=r"^\w+$")] | None = None
    signal: Annotated[int, Field(gt=0)] | None = None
    timeout: bool = False
    message: Regex | None = None
    distinctive: bool = True
    context: Regex | None = None
    pasted: Regex | None = None
    raised_in: Regex | None = None

    @model_validator(mode="after")
    def _one_ending(self) -> Self:
        if sum(map(bool, (self.type, self.signal, self.timeout))) != 1:
            raise ValueError("give exactly one of type, signal and timeout")
        return self


class PointShape(Shape):
    since: VersionText
    outcome: str
    device: Device = "cpu"


class NoWorkaroundShape(Shape):
    releases: Specifiers = ""
    reason: Text


class CaseShape(Shape):
    role: Role
    expect: list[PointShape] = Field(default_factory=list)
    releases: Specifiers = ""
    device: Device | None = None
    packages: list[RequirementText] = Field(default_factory=list)
    env: dict[Annotated[str, Field(pattern=r"^\w+$")], str] = Field(default_factory=dict)
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    fixes: list[str] = Field(default_factory=list)
    cost: str = ""
    snippet: list[str] = Field(default_factory=list)
    no_workaround: list[NoWorkaroundShape] = Field(default_factory=list)


class ReproShape(Shape):
    """Symptoms and cases are validated one by one, so that a bad one hides no other problem."""

    schema_version: Annotated[int, AfterValidator(_known_schema)] = Field(alias="schema")
    title: Text
    kind: Kind
    cause: Text
    issues: list[Annotated[str, AfterValidator(_web_address)]] = Field(default_factory=list)
    reported_on: list[VersionText] = Field(default_factory=list)
    draft: bool = False
    symptoms: dict[str, Any] = Field(default_factory=dict)
    cases: Annotated[dict[str, Any], Field(min_length=1)]
