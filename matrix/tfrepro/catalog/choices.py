"""The short matrix.toml of a library's own suite, which borrows the bundled releases and locks."""

from pathlib import Path

from packaging.requirements import Requirement
from pydantic import Field

from tfrepro.catalog.releases import is_tensorflow
from tfrepro.catalog.validation import Problems
from tfrepro.model.shapes import Many, RequirementText, Shape
from tfrepro.util.errors import InvalidFiles


class Choices(Shape):
    schema_version: int = Field(alias="schema", default=1, ge=1, le=1)
    default: list[str] = Field(default_factory=list)
    featured: list[str] = Field(default_factory=list)
    files: Many[str] = ()
    packages: Many[RequirementText] = ()

    def paths(self, root: Path) -> tuple[Path, ...]:
        wrong = [name for name in self.files if not _is_inside(root / name, root)]
        if wrong:
            what = "matrix/matrix.toml: files: {!r} is not a file or folder inside the repository"
            raise InvalidFiles([what.format(name) for name in wrong])
        return tuple(root / name for name in self.files)


def _is_inside(path: Path, root: Path) -> bool:
    return path.exists() and root in path.resolve().parents


def load(path: Path) -> Choices | None:
    """None for a whole matrix, which has rules or releases of its own."""
    if not path.exists():
        return Choices()
    problems = Problems(f"matrix/{path.name}")
    data = problems.read(path)
    if data is None or "rules" in data or isinstance(data.get("releases"), dict):
        return None
    if data.pop("releases", None) is not None:
        problems.add(
            "releases", 'name the releases in `default`, as in default = ["2.15", "latest"]'
        )
    choices = problems.validate(Choices, data)
    for text in choices.packages if choices else ():
        if is_tensorflow(Requirement(text)):
            problems.add(
                "packages", f"{text} would mislabel the results; name releases in `default`"
            )
    if problems.found:
        raise InvalidFiles(problems.found)
    return choices
