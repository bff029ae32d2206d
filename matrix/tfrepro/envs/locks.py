"""Hash-pinned requirements for each environment: committed ones, and those resolved on demand."""

import contextlib
import re
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, cached_property
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tfrepro.catalog.releases import Matrix, Rule
from tfrepro.envs import index, installed, installers, listings, platforms, projects, resolving
from tfrepro.envs.resolving import Resolution
from tfrepro.model.places import LOCKED_PLATFORM, TODAY, Place, Series, version_key
from tfrepro.util import reporter, settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.files import write_atomically
from tfrepro.util.scrubbing import redact
from tfrepro.util.text import digest

_GRACE = timedelta(days=2)  # companions such as Keras often follow a release by a day or two
_SAME_FILES = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
# On Arm, `tensorflow` may be a shell around one of these, which can arrive days after it.
_COMPANIONS = ("tensorflow-cpu-aws", "tensorflow-macos")


@dataclass(frozen=True)
class Lock:
    """A requirements file whose first comments, `# key: value`, say what else it needs."""

    place: Place
    text: str
    base: "Lock | None" = field(default=None, compare=False)
    """A lock with the same TensorFlow and Python, on which only the difference is installed."""
    wheels_only: bool = field(default=False, compare=False)
    """Whether it adds a stranger's packages, none of whose code may run while it is built."""

    @cached_property
    def id(self) -> str:
        """No password goes into it. The packages' hashes tell two downloads apart."""
        return digest(_without_secrets(self.text))

    @property
    def name(self) -> str:
        return f"{self.place.tensorflow}-{self.place.device}"

    @property
    def python(self) -> str:
        return self._header("python")

    @property
    def conda(self) -> list[str]:
        return [spec.replace("=", " ", 1) for spec in self._header("conda").split()]

    @property
    def as_of(self) -> str:
        return self._header("as-of")

    @property
    def late(self) -> list[str]:
        return self._header("late").split()

    @cached_property
    def pins(self) -> dict[str, str]:
        return dict(re.findall(r"(?m)^([\w.-]+)==([^\s;]+)", self.text))

    @cached_property
    def entries(self) -> dict[str, str]:
        """Each package's lines, hashes included, by its `name==version` or `name @ URL`."""
        found = re.finditer(r"(?m)^([\w.-]+(?:==| @ )[^\s;]+).*\n?(?: .*\n?)*", self.text)
        return {match[1]: match[0] for match in found}

    @property
    def added(self) -> dict[str, str]:
        """The entries that its base lacks."""
        below = self.base.entries if self.base else {}
        return {key: lines for key, lines in self.entries.items() if key not in below}

    @property
    def removed(self) -> list[str]:
        """The names of the base's packages that it drops or replaces."""
        below = self.base.entries if self.base else {}
        return [_name_in(key) for key in below if key not in self.entries]

    def _header(self, key: str) -> str:
        found = re.search(rf"(?m)^# {key}: *(.*)$", self.text)
        return found[1] if found else ""


@dataclass(frozen=True)
class Locks:
    folder: Path
    matrix: Matrix

    def path(self, place: Place, series: Series | None = None) -> Path:
        """Where a published place's lock is committed. `series` is for one that is not yet so."""
        name = f"{place.tensorflow}-{place.device}.txt"
        series = series or self.matrix.series(place)
        if series in (None, "release-day"):
            return self.folder / name
        version = place.pinned(self.matrix.all_series[series].package)
        return self.folder / series / (f"{version}-{name}" if version else name)

    def is_committed(self, place: Place) -> bool:
        listed = place.is_release_day or self.matrix.publishes(place)
        return listed and place.platform == LOCKED_PLATFORM and self.path(place).exists()

    def committed_id(self, place: Place) -> str | None:
        return Lock(place, _read(self.path(place))).id if self.is_committed(place) else None

    def get(self, place: Place, *, wheels_only: bool = False) -> Lock:
        """The committed lock if there is one; else one resolved now and kept in the cache.

        With `wheels_only`, the place's extra packages must be wheels from the index.
        """
        if place.installed:
            return Lock(place, installed.describe(place))
        self._rule(place)
        if self.is_committed(place):
            return self._committed(place)
        if (place.pins or place.requirements) and not self.matrix.series(place):
            base = self.get(self._below(place), wheels_only=wheels_only)
            return self._on_top_of(base, place, wheels_only)
        usual = replace(place, python="")
        if self.is_committed(usual) and self._committed(usual).python == place.python:
            return replace(self._committed(usual), place=place)
        path = self._cached(place, None)
        if not path.exists():
            write_atomically(path, self.resolve(place).text)
        lock = Lock(place, _read(path))
        release_day = Place(place.tensorflow, place.device, platform=place.platform)
        base = self._committed(release_day) if self.is_committed(release_day) else lock
        fits = base is not lock and (base.python, base.conda) == (lock.python, lock.conda)
        return replace(lock, base=base) if fits else lock

    def _below(self, place: Place) -> Place:
        """What the place is built on. It keeps a series' pin, Keras or a build, to share."""
        plain = replace(place, pins=(), requirements=())
        for below in (replace(plain, pins=(pin,)) for pin in place.pins):
            is_build = _name_in(below.pins[0]) in _SAME_FILES
            if below != place and (below.keras or is_build or self.matrix.series(below)):
                return below
        return plain

    def resolve(self, place: Place) -> Lock:
        """Resolve a place of a series from nothing, whatever is committed."""
        rule = self._rule(place)
        released = self.matrix.releases.get(place.tensorflow)
        if released and place.as_of not in ("", TODAY) and place.as_of < str(released):
            raise CannotRun(
                f"TensorFlow {place.tensorflow} came out on {released}, after {place.as_of}",
                "Give --deps that day or a later one.",
            )
        name, python = platforms.choose_wheel(place, rule)
        if place.as_of != TODAY and not index.has_upload_times(name):
            raise installers.NoUploadTimes(
                f"TensorFlow {place} has no committed lock, and the index gives no upload times",
                "Use an index that does, or --deps today.",
            )
        day = "" if place.as_of == TODAY else place.as_of
        if not place.as_of:
            out = released or index.release_day(place.tensorflow)
            if out is None:
                raise CannotRun(
                    f"the index does not say when {place.tensorflow} was released",
                    "Use an index that gives upload times, or --deps today.",
                )
            day = str(rule.as_of or out + _GRACE)
        reporter.note(f"resolving {place}")
        resolution = Resolution(
            place=place,
            python=python,
            as_of=_end_of(day),
            requirements=[
                platforms.distributions(place, rule)[name],
                *(rule.packages or []),
                *place.pins,
            ],
            overrides=[*_overrides(place, rule), *place.pins],
        )
        return Lock(place, self._solve(resolution))

    def _committed(self, place: Place) -> Lock:
        lock = Lock(place, _read(self.path(place)))
        if not lock.python or not lock.pins:
            raise CannotRun(
                f"the lock {self.path(place)} is damaged: it names no Python or no packages",
                f"Restore it, or run `tfrepro lock --tf {place.tensorflow} --force`.",
            )
        return lock

    def _cached(self, place: Place, base: Lock | None, *more: object) -> Path:
        unfinished = place.as_of == TODAY or place.as_of >= str(date.today())
        day = date.today() if unfinished else None
        key = digest(repr(place), repr(self._rule(place)), base and base.id, day, *more)
        return settings.cache_folder() / "locks" / f"{place.tensorflow}-{key}.txt"

    def _on_top_of(self, base: Lock, place: Place, wheels_only: bool) -> Lock:
        own = [pin for pin in place.pins if projects.is_local(pin)]
        others = tuple(pin for pin in place.pins if pin not in own)
        if wheels_only:
            resolving.require_index_names(others)
        built = [projects.requirement(pin, base.python, place.platform) for pin in own]
        path = self._cached(place, base, *built, *(["wheels"] if wheels_only else []))
        if path.exists():
            text = _read(path)
        else:
            text = self._extend(base, place, [*others, *built], wheels_only)
            if _without_secrets(text) == text:  # one that holds a password is never stored
                write_atomically(path, text)
        lock = Lock(place, text, base, wheels_only)
        for line in re.findall(r"(?m)^# (set aside .*)", lock.text):
            _warn_once(line)
        if not own:
            return lock
        # The user's package gets a level of its own, so that an edit reinstalls nothing else.
        names = tuple(f"{Requirement(text).name} @ " for text in built)
        rest = lock.text
        for key, lines in lock.entries.items():
            rest = rest.replace(lines, "") if key.startswith(names) else rest
        return replace(lock, base=replace(lock, place=replace(place, pins=others), text=rest))

    def _extend(self, base: Lock, place: Place, pins: list[str], wheels_only: bool) -> str:
        """Add packages and move as little else as possible. A versioned pin beats any cap."""
        pins = listings.applicable(pins, place.platform, base.python)
        rule = self._rule(place)
        offered = platforms.distributions(place, rule)
        pinned = [name for name, text in offered.items() if text in pins]
        builds = pinned or [name for name in offered if name in base.pins]
        build = builds[0] if builds else platforms.choose_wheel(place, rule)[0]
        own = [offered[build], *(rule.packages or [])]
        overrides = {
            canonicalize_name(parsed.name): text
            for text in [*_overrides(place, rule), *pins]
            if (parsed := Requirement(text)).specifier or parsed.url
        }
        # A package that asks for TensorFlow by another name must not install a second copy.
        twins = [twin for twin in _SAME_FILES if twin not in (pinned or base.pins)]
        nightly = version_key(place.tensorflow).is_devrelease
        keras_day = self.matrix.keras.get(place.keras) if base.as_of and not place.as_of else None
        wanted = Resolution(
            place=place,
            python=base.python,
            as_of=max(base.as_of, _end_of(str(keras_day or ""))),
            requirements=[*own, *pins],
            overrides=list(overrides.values()),
            constraints=[] if nightly else [f"{twin}=={place.tensorflow}" for twin in twins],
            excludes=twins if nightly else [index.NIGHTLY],
            preferred=base.text,
            flags=[f"--no-emit-package={twin}" for twin in twins],
        )
        reporter.note(f"resolving {place}")
        if place.requirements:
            return listings.solve(
                wanted,
                wheels_only,
                lambda r, wheels: self._nearest(_from_wheels(r) if wheels else r),
            )
        try:
            return self._nearest(_from_wheels(wanted) if wheels_only else wanted)
        except installers.NoSolution as error:
            if wheels_only and "no usable wheels" in error.cause:
                raise CannotRun(error.cause, resolving.WHEELS_REMEDY) from None
            is_versioned = any("==" in pin for pin in pins)
            if not (wanted.constraints and is_versioned) or overrides.keys() & twins:
                raise
        # A pin may ask for another TensorFlow, or for more than this one allows. A later
        # `pip install` heeds only what the pin needs, and leaves everything else as it is.
        alone = replace(wanted, requirements=pins, constraints=[], excludes=_SAME_FILES)
        added = Lock(place, self._nearest(_from_wheels(alone) if wheels_only else alone))
        kept = (text for key, text in base.entries.items() if _name_in(key) not in added.pins)
        return added.text + "".join(kept)

    def _nearest(self, wanted: Resolution) -> str:
        """As of its date. That fails when a package is newer, and only then is it lifted."""
        if wanted.as_of and not index.local_folder():
            with contextlib.suppress(installers.NoSolution, installers.NoUploadTimes):
                return self._solve(wanted)
        return self._solve(replace(wanted, as_of=""))

    def _rule(self, place: Place) -> Rule:
        rule = self.matrix.rule_for(place.tensorflow, place.device)
        if rule.unavailable:
            raise CannotRun(f"TensorFlow {place} cannot work: {rule.unavailable}")
        return rule

    def _solve(self, resolution: Resolution) -> str:
        place, rule = resolution.place, self._rule(resolution.place)
        late = [*(rule.late or []), *(_COMPANIONS if place.platform != LOCKED_PLATFORM else ())]
        header = {
            "tensorflow": f"{place.tensorflow} ({place.device}, {place.platform}), "
            "by `tfrepro lock`",
            "python": resolution.python,
            "conda": " ".join(item.replace(" ", "=", 1) for item in rule.conda or []),
            "as-of": resolution.as_of,
            "late": resolution.as_of and " ".join(late),
        }
        body = replace(resolution, late=late).solve()
        return "".join(f"# {k}: {v}\n" for k, v in header.items() if v) + body


def _name_in(entry: str) -> str:
    return re.split("[= ]", entry)[0]


def _from_wheels(wanted: Resolution) -> Resolution:
    """Allow no source package but those of the base, at the versions that it has."""
    named = [Requirement(text) for text in wanted.requirements]
    sources = {
        name: version
        for name, version in wanted.sources().items()
        if all(version in r.specifier for r in named if canonicalize_name(r.name) == name)
    }
    return replace(
        wanted,
        constraints=[*wanted.constraints, *(f"{name}=={v}" for name, v in sources.items())],
        flags=[*wanted.flags, "--only-binary=:all:", *(f"--no-binary={name}" for name in sources)],
    )


@cache
def _warn_once(text: str) -> None:
    reporter.warn(text)


def _without_secrets(text: str) -> str:
    """Only an address can hold one, and most locks have none."""
    return re.sub(r"\S+://\S+", lambda address: redact(address[0]), text) if "://" in text else text


def _end_of(day: str) -> str:
    return day and f"{day}T23:59:59Z"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _overrides(place: Place, rule: Rule) -> list[str]:
    """A rule's overrides mend the release day alone."""
    return [] if place.as_of or place.requirements else rule.overrides or []
