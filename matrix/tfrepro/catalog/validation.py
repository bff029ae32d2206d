"""Reading a TOML file into a validated shape, with every problem reported by file and key."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from tfrepro.util.decoding import read_text
from tfrepro.util.errors import nearest

T = TypeVar("T", bound="Shape")


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


def _checked(parse: Callable[[str], object], what: str) -> AfterValidator:
    def check(text: str) -> str:
        try:
            parse(text)
        except (ValueError, re.error) as error:
            raise ValueError(f"{text!r} is not {what}: {str(error).splitlines()[0]}") from None
        return text

    return AfterValidator(check)


Regex = Annotated[str, _checked(re.compile, "a valid regex")]
Specifiers = Annotated[str, _checked(SpecifierSet, "a specifier set such as '>=2.3,<2.16'")]
RequirementText = Annotated[str, _checked(Requirement, "a requirement such as 'h5py==3.1.0'")]
VersionText = Annotated[str, _checked(Version, "a version such as '2.2.0'")]


class Problems:
    """Collects what is wrong with one file."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.found: list[str] = []

    def add(self, key: str, what: str) -> None:
        self.found.append(": ".join(filter(None, (self.name, key, what))))

    def read(self, path: Path) -> dict[str, Any] | None:
        try:
            return tomllib.loads(read_text(path))
        except OSError as error:
            self.add("", f"cannot be read: {error.strerror}")
        except tomllib.TOMLDecodeError as error:
            self.add("", f"is not valid TOML: {error}")
        return None

    def validate(self, shape: type[T], data: object, key: str = "") -> T | None:
        try:
            return shape.model_validate(data)
        except ValidationError as failure:
            for error in failure.errors():
                steps = [f"[{s}]" if isinstance(s, int) else f".{s}" for s in error["loc"]]
                what = error["msg"].removeprefix("Value error, ")
                if error["type"] == "missing":
                    what = "this key is required"
                elif error["type"] == "model_type":
                    what = "should be a table"
                elif error["type"] == "extra_forbidden":
                    keys = [field.alias or name for name, field in shape.model_fields.items()]
                    close = nearest(str(error["loc"][-1]), keys, cutoff=0.6)
                    what = "unknown key" + (f"; did you mean {close[0]}?" if close else "")
                self.add((key + "".join(steps)).lstrip("."), what)
        return None
