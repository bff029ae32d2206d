"""Hash-pinned requirements for each environment: committed ones, and those resolved on demand."""

import contextlib
import platform
import re
import sys
import tempfile
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement
from packaging.tags import platform_tags
from packaging.utils import canonicalize_name

from tfrepro.catalog.releases import Matrix, Rule
from tfrepro.envs import index, installers, interpreters
from tfrepro.model.places import LOCKED_PLATFORM, TODAY, Place, version_key
from tfrepro.util import reporter, settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.files import write_atomically
from tfrepro.util.text import digest

_GRACE = timedelta(days=2)  # companions such as Keras often follow a release by a day or two


def host_platform() -> str:
    return f"{sys.platform}-{platform.machine()}"


@dataclass(frozen=True)
class Lock:
    """A requirements file whose first comments, `# key: value`, say what else it needs."""

    place: Place
    text: str

    @cached_property
    def id(self) -> str:
        return digest(self.text)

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

    @cached_property
    def pins(self) -> dict[str, str]:
        return dict(re.findall(r"(?m)^([\w.-]+)==([^\s;]+)", self.text))

    def _header(self, key: str) -> str:
        found = re.search(rf"(?m)^# {key}: *(.*)$", self.text)
        return found[1] if found else ""


@dataclass(frozen=True)
class Locks:
    folder: Path
    matrix: Matrix

    def path(self, place: Place) -> Path:
        """Where a published place's lock is committed."""
        name = f"{place.tensorflow}-{place.device}.txt"
        if place.keras:
            return self.folder / "keras" / f"{place.keras}-{name}"
        return self.folder / "today" / name if place.as_of else self.folder / name

    def is_committed(self, place: Place) -> bool:
        listed = place.is_release_day or self.matrix.publishes(place)
        return listed and place.platform == LOCKED_PLATFORM and self.path(place).exists()

    def committed_id(self, place: Place) -> str | None:
        return Lock(place, _read(self.path(place))).id if self.is_committed(place) else None

    def get(self, place: Place, *, wheels_only: bool = False) -> Lock:
        """The committed lock if there is one; else one resolved now and kept in the cache."""
        rule = self._rule(place)
        path = self.path(place)
        if self.is_committed(place):
            lock = Lock(place, _read(path))
            if not lock.python or not lock.pins:
                raise CannotRun(
                    f"the lock {path} is damaged: it names no Python or no packages",
                    f"Restore it, or run `tfrepro lock --tf {place.tensorflow} --force`.",
                )
            return lock
        base = self.get(replace(place, pins=())) if place.pins else None
        day = date.today() if place.as_of == TODAY else None
        key = digest(repr(place), repr(rule), base and base.id, day)
        path = settings.cache_folder() / "locks" / f"{place.tensorflow}-{key}.txt"
        if not path.exists():
            write_atomically(
                path, (self._extend(base, place) if base else self.resolve(place)).text
            )
        return Lock(place, path.read_text(encoding="utf-8"))

    def resolve(self, place: Place) -> Lock:
        """Resolve a release with no extra packages, whatever is committed."""
        rule = self._rule(place)
        requirement, python = _choose_wheel(place, rule)
        as_of = ""
        if place.as_of not in ("", TODAY):
            as_of = f"{place.as_of}T23:59:59Z"
        elif not place.as_of:
            day = self.matrix.releases.get(place.tensorflow) or index.release_day(place.tensorflow)
            if day is None:
                raise CannotRun(
                    f"the index does not say when {place.tensorflow} was released",
                    "Use an index that gives upload times, or --deps today.",
                )
            as_of = f"{rule.as_of or day + _GRACE}T23:59:59Z"
        overrides = _overrides(place, rule)
        return self._compile(place, python, as_of, [requirement, *(rule.packages or [])], overrides)

    def _extend(self, base: Lock, place: Place) -> Lock:
        """Add packages and move as little else as possible. A versioned one beats any cap."""
        rule = self._rule(place)
        requirements = [_choose_wheel(place, rule)[0], *(rule.packages or []), *place.pins]
        overrides = {
            canonicalize_name(parsed.name): text
            for text in [*_overrides(place, rule), *place.pins]
            if (parsed := Requirement(text)).specifier or parsed.url
        }
        wanted = (requirements, list(overrides.values()), base)
        if base.as_of:
            # Fails when a package is newer than the release; only then is the date lifted.
            with contextlib.suppress(installers.NoSolution, installers.NoUploadTimes):
                return self._compile(place, base.python, base.as_of, *wanted)
        return self._compile(place, base.python, "", *wanted)

    def _rule(self, place: Place) -> Rule:
        rule = self.matrix.rule_for(place.tensorflow, place.device)
        if rule.unavailable:
            raise CannotRun(f"TensorFlow {place} cannot work: {rule.unavailable}")
        return rule

    def _compile(
        self,
        place: Place,
        python: str,
        as_of: str,
        requirements: list[str],
        overrides: list[str],
        preferred: Lock | None = None,
    ) -> Lock:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfrepro-")))
            (folder / "in.txt").write_text("\n".join(requirements))
            (folder / "overrides.txt").write_text("\n".join(overrides))
            (folder / "out.txt").write_text(preferred.text if preferred else "")
            if place.platform == host_platform():
                # The real interpreter, because old source packages do not build on a new one.
                prefix = stack.enter_context(interpreters.prefix(python, []))
                target = [f"--python={prefix / 'bin/python'}"]
            else:
                target = [f"--python={sys.executable}", f"--python-version={python}"]
                target += ["--python-platform=x86_64-manylinux_2_28"]
            reporter.note(f"resolving {place}")
            installers.uv(
                f"resolve TensorFlow {place}",
                *("pip", "compile", folder / "in.txt", "--output-file", folder / "out.txt"),
                *("--generate-hashes", "--no-header", "--no-annotate", *target),
                *([f"--overrides={folder / 'overrides.txt'}"] if overrides else []),
                *([f"--exclude-newer={as_of}"] if as_of else []),
            )
            body = (folder / "out.txt").read_text()
        libraries = self.matrix.rule_for(place.tensorflow, place.device).conda or []
        header = {
            "tensorflow": f"{place.tensorflow} ({place.device}, {place.platform}), "
            "by `tfrepro lock`",
            "python": python,
            "conda": " ".join(item.replace(" ", "=", 1) for item in libraries),
            "as-of": as_of,
        }
        return Lock(place, "".join(f"# {k}: {v}\n" for k, v in header.items() if v) + body)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _overrides(place: Place, rule: Rule) -> list[str]:
    """A rule's overrides mend the release day alone. A chosen Keras replaces any other."""
    if place.keras:
        return [f"keras=={place.keras}"]
    return [] if place.as_of else rule.overrides or []


def _choose_wheel(place: Place, rule: Rule) -> tuple[str, str]:
    """The requirement and the Python: the rule's, or the nearest that the platform has."""
    wanted = Requirement(rule.requirement or "tensorflow")
    extras = f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""
    # Only x86 has tensorflow-cpu; elsewhere `tensorflow` is the CPU build.
    names = (
        [index.NIGHTLY]
        if version_key(place.tensorflow).is_devrelease
        else [wanted.name, "tensorflow"]
    )
    usable = set(platform_tags())
    for name in names:
        minors = {
            int(tag.interpreter[3:])
            for wheel in index.wheels(name).get(place.tensorflow, [])
            for tag in wheel.tags
            if re.fullmatch(r"cp3\d+", tag.interpreter)
            and (
                index.is_locked_platform(tag)
                if place.platform == LOCKED_PLATFORM
                else tag.platform in usable
            )
        }
        if minors:
            preferred = int((rule.python or "3.11")[2:])
            minor = min(minors, key=lambda minor: (abs(minor - preferred), minor))
            return f"{name}{extras}=={place.tensorflow}", f"3.{minor}"
    raise CannotRun(
        f"TensorFlow {place.tensorflow} has no wheel for {place.platform}",
        "Run it in a container: add --backend docker."
        if place.platform != LOCKED_PLATFORM
        else "Check that the index has it. Containers (--backend docker) use the same wheel.",
    )
