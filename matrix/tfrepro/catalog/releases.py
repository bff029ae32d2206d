"""matrix.toml: the known releases, what each needs, the published places, and selectors."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pydantic import Field

from tfrepro.catalog.validation import Problems
from tfrepro.model.places import TODAY, Device, Place, Series, in_releases, minor_of, version_key
from tfrepro.model.shapes import RequirementText, Shape, Specifiers, VersionText
from tfrepro.util.errors import BadInput, CannotRun, InvalidFiles, nearest

_TENSORFLOW = re.compile(r"tensorflow(-(cpu|gpu|macos))?|tf-nightly(-(cpu|gpu))?")
_FIRST_WITH_KERAS_3 = "2.16"
SELECTORS = ("default", "latest", "nightly", "new", "minors", "all")

Lookup = Callable[[bool], Iterable[str]]
"""Asks the index for its nightly builds (True) or its releases (False)."""


def is_tensorflow(requirement: Requirement) -> bool:
    return bool(_TENSORFLOW.fullmatch(canonicalize_name(requirement.name)))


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
    cards: Specifiers | None = None
    """The compute capabilities that the CUDA stack can run on."""
    packages: list[RequirementText] | None = None
    late: list[str] | None = None
    """The names of packages that may be newer than the date that limits all others."""
    overrides: list[RequirementText] | None = None
    as_of: date | None = None
    unavailable: str | None = None


class Matrix(Shape):
    schema_version: int = Field(alias="schema", ge=1, le=1)
    default: Annotated[list[str], Field(min_length=1)]
    featured: list[str] = Field(default_factory=list)
    rules: list[Rule]
    releases: Annotated[dict[VersionText, date], Field(min_length=1)]
    today: date | None = None
    """The day of the Today series."""
    keras: dict[VersionText, date] = Field(default_factory=dict)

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

    @cached_property
    def _published(self) -> dict[Series, list[Place]]:
        last = [patches[-1] for patches in self.minors.values()] if self.today else []
        return {
            "release-day": [Place(version) for version in self.stable],
            "today": [Place(version, as_of=str(self.today)) for version in last],
            "keras": [
                self.keras_place(v, self.keras[v]) for v in sorted(self.keras, key=version_key)
            ],
        }

    def places(self, series: Series) -> list[Place]:
        """The CPU places of a published series, oldest first."""
        return self._published[series]

    def keras_place(self, keras: str, day: date) -> Place:
        """A Keras as of its own day, on the newest TensorFlow of that day that can use it."""
        able = [v for v in self.stable if version_key(v) >= version_key(_FIRST_WITH_KERAS_3)]
        able = able or self.stable
        version = [able[0], *(v for v in able if self.releases[v] <= day)][-1]
        return Place(version, as_of=str(max(day, self.releases[version])), keras=keras)

    def series(self, place: Place) -> Series | None:
        """The series that a place is in, or would extend as a nightly, later day or new Keras."""
        if place.is_release_day:
            return "release-day"
        if place.customised or place.as_of in ("", TODAY) or place.device != "cpu":
            return None
        if not place.keras:
            return "today" if self.today and place.as_of >= str(self.today) else None
        if place.keras in self.keras:
            return "keras" if place in self.places("keras") else None
        return (
            "keras"
            if place == self.keras_place(place.keras, date.fromisoformat(place.as_of))
            else None
        )

    def publishes(self, place: Place) -> bool:
        if place.is_release_day:
            return place.tensorflow in self.releases
        return place in self.places("keras" if place.keras else "today")

    def select_keras(
        self, selectors: Sequence[str], unlisted: Mapping[str, date] | None = None
    ) -> list[str]:
        """The Keras releases that `--keras` values name. `unlisted` are the index's others."""
        days = {**(unlisted or {}), **self.keras}
        known = sorted(days, key=version_key)
        listed = [version for version in known if version in self.keras]
        minors = {minor_of(version): version for version in known}
        names = {"all": listed, "latest": listed[-1:], "minors": list(minors.values())}
        names["new"] = [v for v in known if v not in listed and version_key(v).major >= 3]
        names |= {minor: [version] for minor, version in minors.items()} | {v: [v] for v in known}
        chosen: list[str] = []
        for selector in selectors:
            if re.match(r"\s*[<>=!~]", selector):
                chosen += _in_range(selector, known)
                continue
            for name in selector.replace(",", " ").lower().split() or [selector]:
                if name.removeprefix("v") not in names:
                    raise BadInput(
                        f"there is no Keras release {name!r}",
                        f"Nearest: {', '.join(nearest(name, names))}.",
                    )
                chosen += names[name.removeprefix("v")]
        return sorted(set(chosen), key=version_key)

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
                if lookup and "dev" in selector.lower():
                    builds = sorted(lookup(True), key=version_key)
                    chosen.update(_in_range(selector, builds, " The index deletes old nightlies."))
                else:
                    chosen.update(_in_range(selector, self.stable))
                continue
            names = selector.replace(",", " ").lower().split()
            if not names:
                raise self._unknown(selector, [])
            for name in names:
                chosen.update(self._named(name, lookup))
        return sorted(chosen, key=version_key)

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
        return _spans(versions, self.stable)

    def spans(self, places: Iterable[Place]) -> list[str]:
        """Places of one series, as spans of TensorFlow releases, of minors (Today) or of Keras."""
        places = list(places)
        series = self.series(places[0]) if places else None
        if series == "keras":
            return _spans((place.keras for place in places), list(self.keras))
        if series == "today":
            last = {patches[-1]: minor for minor, patches in self.minors.items()}
            names = (last.get(place.tensorflow, place.tensorflow) for place in places)
            return _spans(names, list(self.minors))
        return self.ranges(place.tensorflow for place in places)

    def span(self, places: Iterable[Place]) -> str:
        return ", ".join(self.spans(places))


def _spans(versions: Iterable[str], listed: list[str]) -> list[str]:
    chosen, known = set(versions), set(listed)
    spans: list[list[str]] = [[]]
    for version in sorted(known | chosen, key=version_key):
        if version not in chosen:
            spans.append([])
        elif version in known:
            spans[-1].append(version)
        else:
            spans += [[version], []]
    return [s[0] if len(s) == 1 else f"{s[0]}–{s[-1]}" for s in spans if s]


def _in_range(selector: str, known: list[str], hint: str = "") -> list[str]:
    try:
        specifiers = SpecifierSet(selector)
    except InvalidSpecifier:
        raise BadInput(
            f"{selector!r} is not a specifier set",
            "Write it like '>=2.14,<2.18', and put named releases in a --tf of their own.",
        ) from None
    found = [version for version in known if specifiers.contains(version, prereleases=True)]
    if not found:
        span = f"{known[0]} to {known[-1]}" if known else "nowhere"
        raise BadInput(f"no release matches {selector!r}", f"The releases run from {span}.{hint}")
    return found


def load(path: Path) -> Matrix:
    problems = Problems(f"matrix/{path.name}")
    data = problems.read(path)
    matrix = None if data is None else problems.validate(Matrix, data)
    if matrix is None:
        raise InvalidFiles(problems.found)
    return matrix
