"""matrix.toml: the known releases, what each needs, the published places, and selectors."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pydantic import Field, model_validator

from tfrepro.catalog.series import BUILT_IN, Name, SeriesSpec, from_schema_1
from tfrepro.catalog.validation import Problems
from tfrepro.model.claims import Case, Repro
from tfrepro.model.places import TODAY, Device, Place, Series, in_releases, minor_of, version_key
from tfrepro.model.shapes import RequirementText, Shape, Specifiers, VersionText
from tfrepro.model.verdicts import applies
from tfrepro.util.errors import BadInput, CannotRun, InvalidFiles, nearest

_TENSORFLOW = re.compile(r"tensorflow(-(cpu|gpu|macos))?|tf-nightly(-(cpu|gpu))?")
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
    schema_version: int = Field(alias="schema", ge=1, le=2)
    default: Annotated[list[str], Field(min_length=1)]
    featured: list[str] = Field(default_factory=list)
    rules: list[Rule]
    releases: Annotated[dict[VersionText, date], Field(min_length=1)]
    given_series: dict[Name, SeriesSpec] = Field(alias="series", default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, data: Any) -> Any:
        return from_schema_1(data) if isinstance(data, dict) and data.get("schema") == 1 else data

    @model_validator(mode="after")
    def _built_in_series_keep_their_meaning(self) -> "Matrix":
        for name, spec in self.given_series.items():
            usual = BUILT_IN.get(name)
            if name in ("release-day", "all") or (usual and usual.package != spec.package):
                raise ValueError(f"series.{name}: that name has another meaning; rename it")
            if not (usual or spec.package):
                raise ValueError(f"series.{name}: give the `package` whose versions it follows")
        return self

    @cached_property
    def all_series(self) -> dict[Series, SeriesSpec]:
        """By name, in the order of reports. One with no title is called by its package."""
        return {
            name: spec.model_copy(
                update={"title": spec.title or BUILT_IN.get(name, spec).title or spec.package}
            )
            for name, spec in (BUILT_IN | self.given_series).items()
        }

    @property
    def tracks(self) -> list[tuple[Series, Device]]:
        """Each series with each device that it is run on."""
        return [*((name, "cpu") for name in self.all_series), ("release-day", "gpu")]

    @property
    def today(self) -> date | None:
        """The day of the Today series."""
        return self.all_series["today"].day

    @property
    def keras(self) -> dict[str, date]:
        """The releases of the Keras series, with their days."""
        return self.all_series["keras"].versions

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
    def _places(self) -> dict[Series, list[Place]]:
        found = {"release-day": [Place(version) for version in self.stable]}
        for name, spec in self.all_series.items():
            if spec.package:
                versions = sorted(spec.versions, key=version_key)
                found[name] = [self.place_of(name, v, spec.versions[v]) for v in versions]
            elif spec.day:
                found[name] = self.places_on(spec.day)
        return found

    @cached_property
    def _series_of(self) -> dict[Place, Series]:
        return {place: name for name, places in self._places.items() for place in places}

    def places(self, series: Series) -> list[Place]:
        """The CPU places of a published series, oldest first."""
        return self._places.get(series, [])

    def places_on(self, day: date) -> list[Place]:
        """The Today series of a day: the last patch that each minor then had."""
        wanted = self.all_series["today"].releases
        out = [v for v in self.stable if self.releases[v] <= day and in_releases(wanted, v)]
        return [Place(v, as_of=str(day)) for v in {minor_of(v): v for v in out}.values()]

    def place_of(self, series: Series, version: str, day: date) -> Place:
        """A package's version as of its day, on the series' newest TensorFlow of that day."""
        spec = self.all_series[series]
        able = [v for v in self.stable if in_releases(spec.releases, v)] or self.stable
        release = [able[0], *(v for v in able if self.releases[v] <= day)][-1]
        as_of = str(max(day, self.releases[release]))
        return Place(release, as_of=as_of, pins=(f"{spec.package}=={version}",))

    def series(self, place: Place) -> Series | None:
        """The series that a place is in, or would extend as a nightly, later day or new version."""
        if place.is_release_day:
            return "release-day"
        if place in self._series_of:
            return self._series_of[place]
        plain = Place(place.tensorflow, as_of=place.as_of, pins=place.pins)
        if place != plain or place.as_of in ("", TODAY):
            return None
        if not place.pins:
            return "today" if self.today and place.as_of >= str(self.today) else None
        for name, spec in self.all_series.items():
            version, day = place.pinned(spec.package), date.fromisoformat(place.as_of)
            if (
                version
                and version not in spec.versions
                and place == self.place_of(name, version, day)
            ):
                return name
        return None

    def select_series(self, names: Sequence[str]) -> list[Series]:
        """The series that `--series` values name."""
        wanted = {name for text in names for name in text.replace(",", " ").lower().split()}
        for name in sorted(wanted.difference(self.all_series, ["all"])):
            known = ", ".join(self.all_series)
            raise BadInput(f"there is no series {name!r}", f"Choose from {known} and all.")
        return [name for name in self.all_series if wanted & {name, "all"}]

    def publishes(self, place: Place) -> bool:
        if place.is_release_day:
            return place.tensorflow in self.releases
        return place in self._series_of

    def skips(self, repro: Repro | None, case: Case, place: Place) -> bool:
        """Whether a run of everything leaves the cell out. It is then "not measured"."""
        if repro is None:
            return False
        series = self.series(place)
        if series and not self.all_series[series].takes(repro, case):
            return True
        is_hindered = any(pin in place.pins for pin in case.not_measured_with)
        return applies(case, place) and (is_hindered or not case.is_measured_on(place.tensorflow))

    def includes(self, repro: Repro, case: Case, place: Place) -> bool:
        """Whether a run of everything measures the cell."""
        return applies(case, place) and not self.skips(repro, case, place)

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
        """Places of one series, as spans of what varies in it: releases, minors or a package."""
        places = list(places)
        series = self.series(places[0]) if places else None
        if series and (spec := self.all_series[series]).package:
            return _spans((place.pinned(spec.package) for place in places), list(spec.versions))
        if series == "today":
            last = {p.tensorflow for p in self.places_on(date.fromisoformat(places[0].as_of))}
            names = (minor_of(v) if (v := place.tensorflow) in last else v for place in places)
            return _spans(names, list(self.minors))
        return self.ranges(place.tensorflow for place in places)

    def where(self, places: Iterable[Place]) -> str:
        """Any places, as in `2.16.1–2.22.0; today's install of 2.16; Keras 3.0.0–3.15.1`."""
        tracks: dict[tuple[Series, Device], list[Place]] = {}
        for place in dict.fromkeys(places):
            tracks.setdefault((self.series(place) or "release-day", place.device), []).append(place)
        leads = ("a GPU with" if d == "gpu" else self.all_series[name].title for name, d in tracks)
        spans = map(self.span, tracks.values())
        return "; ".join(f"{lead} {span}".lstrip() for lead, span in zip(leads, spans, strict=True))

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
