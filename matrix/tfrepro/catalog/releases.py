"""matrix.toml: the known releases, what each one needs, and the `--tf` selectors."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from pydantic import Field

from tfrepro.catalog.validation import Problems, RequirementText, Shape, Specifiers, VersionText
from tfrepro.model import Device, minor_of, version_key
from tfrepro.model.verdicts import in_releases
from tfrepro.util.errors import BadInput, CannotRun, InvalidFiles, nearest

SELECTORS = ("default", "latest", "nightly", "new", "minors", "all")

Lookup = Callable[[bool], Iterable[str]]
"""Asks the index for its nightly builds (True) or its releases (False)."""


class Rule(Shape):
    """Sets the keys that it gives, for the environments that it matches. Later rules win."""

    releases: Specifiers = ""
    version: VersionText | None = None
    device: Device | None = None
    reason: str = ""
    python: Annotated[str, Field(pattern=r"^3\.\d+$")] | None = None
    requirement: RequirementText | None = None
    conda: list[str] | None = None
    libraries: list[str] | None = None
    packages: list[RequirementText] | None = None
    overrides: list[RequirementText] | None = None
    as_of: date | None = None
    unavailable: str | None = None


class Matrix(Shape):
    schema_version: int = Field(alias="schema", ge=1, le=1)
    default: Annotated[list[str], Field(min_length=1)]
    featured: list[str] = Field(default_factory=list)
    rules: list[Rule]
    releases: Annotated[dict[VersionText, date], Field(min_length=1)]

    @cached_property
    def versions(self) -> list[str]:
        return sorted(self.releases, key=version_key)

    @cached_property
    def stable(self) -> list[str]:
        return [version for version in self.versions if not version_key(version).is_prerelease]

    @cached_property
    def minors(self) -> dict[str, list[str]]:
        """Each minor's stable releases, oldest first."""
        groups: dict[str, list[str]] = {}
        for version in self.stable:
            groups.setdefault(minor_of(version), []).append(version)
        return groups

    def rule_for(self, version: str, device: Device) -> Rule:
        """All the matching rules as one."""
        merged = {}
        for rule in self.rules:
            matches = rule.device in (None, device) and rule.version in (None, version)
            if matches and in_releases(rule.releases, version):
                merged.update(rule.model_dump(exclude_none=True))
        return Rule(**merged)

    def select(self, selectors: Sequence[str], lookup: Lookup | None = None) -> list[str]:
        """The releases that `--tf` values name, oldest first. `lookup` is for unlisted ones."""
        chosen: set[str] = set()
        for selector in selectors or ["default"]:
            if re.match(r"\s*[<>=!~]", selector):
                chosen.update(self._in_range(selector))
                continue
            names = selector.replace(",", " ").lower().split()
            if not names:
                raise self._unknown(selector, [])
            for name in names:
                chosen.update(self._named(name, lookup))
        return sorted(chosen, key=version_key)

    def _in_range(self, selector: str) -> list[str]:
        try:
            specifiers = SpecifierSet(selector)
        except InvalidSpecifier:
            raise BadInput(
                f"{selector!r} is not a specifier set",
                "Write it like '>=2.14,<2.18', and put named releases in a --tf of their own.",
            ) from None
        found = [version for version in self.stable if version in specifiers]
        if not found:
            span = f"{self.stable[0]} to {self.stable[-1]}"
            raise BadInput(f"no release matches {selector!r}", f"The releases run from {span}.")
        return found

    def _named(self, name: str, lookup: Lookup | None) -> list[str]:
        match name:
            case "default":
                return self.select([item for item in self.default if item != name], lookup)
            case "all":
                return self.stable
            case "minors":
                return [patches[-1] for patches in self.minors.values()]
            case "latest":
                return self.stable[-1:]
            case "nightly" if lookup:
                return sorted(lookup(True), key=version_key)[-1:]
            case "new" if lookup:
                return self._newer_than_the_locks(list(lookup(False)))
        if name in self.minors:
            return self.minors[name][-1:]
        try:
            wanted = Version(name)
        except InvalidVersion:
            raise self._unknown(name, []) from None
        if str(wanted) in self.minors:
            return self.minors[str(wanted)][-1:]
        if listed := [version for version in self.versions if version_key(version) == wanted]:
            return listed
        offered: list[str] = []
        if lookup and wanted.major >= 2:
            try:
                offered = sorted(lookup(wanted.is_devrelease), key=version_key)
            except CannotRun as error:
                raise CannotRun(
                    f"{name} is not a listed release, and {error.cause}",
                    f"{self._unknown(name, []).remedy}\n{error.remedy}",
                ) from None
        found = [
            version
            for version in offered
            if (minor_of(version) == name and not version_key(version).is_prerelease)
            or version_key(version) == wanted
        ]
        if not found:
            raise self._unknown(name, offered)
        return found[-1:]

    def _newer_than_the_locks(self, offered: list[str]) -> list[str]:
        """Every unlisted stable release, and the newest candidate if it is ahead of them all."""
        unlisted = [v for v in offered if v not in self.releases]
        stable = [v for v in unlisted if not version_key(v).is_prerelease]
        newest = max([*offered, self.stable[-1]], key=version_key)
        return stable + ([newest] if newest in unlisted and newest not in stable else [])

    def _unknown(self, name: str, offered: list[str]) -> BadInput:
        try:
            wanted = Version(name)
            known = sorted({*self.versions, *offered}, key=version_key)
            close = [v for v in known if version_key(v) < wanted][-2:]
            close += [v for v in known if version_key(v) > wanted][:1]
        except InvalidVersion:
            close = nearest(name, [*SELECTORS, *self.versions])
        return BadInput(
            f"there is no TensorFlow release {name!r}",
            f"Nearest: {', '.join(close)}. See `tfrepro list`.",
        )

    def ranges(self, versions: Iterable[str]) -> list[str]:
        """`versions` as spans such as `2.2.0–2.3.4`. A span never covers a release left out."""
        chosen = set(versions)
        spans: list[list[str]] = [[]]
        extra = chosen.difference(self.stable)
        for version in sorted([*self.stable, *extra], key=version_key) if extra else self.stable:
            if version not in chosen:
                spans.append([])
            elif version in self.releases:
                spans[-1].append(version)
            else:
                spans += [[version], []]
        return [s[0] if len(s) == 1 else f"{s[0]}–{s[-1]}" for s in spans if s]


def load(path: Path) -> Matrix:
    problems = Problems(f"matrix/{path.name}")
    data = problems.read(path)
    matrix = None if data is None else problems.validate(Matrix, data)
    if matrix is None:
        raise InvalidFiles(problems.found)
    return matrix
