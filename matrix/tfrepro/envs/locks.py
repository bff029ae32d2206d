"""Hash-pinned requirements for each environment: committed ones, and those resolved on demand."""

import contextlib
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement
from packaging.tags import platform_tags
from packaging.utils import canonicalize_name

from tfrepro.catalog.releases import Matrix, Rule
from tfrepro.envs import index, installers, interpreters
from tfrepro.model import Device, digest, version_key
from tfrepro.util import settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.files import write_atomically

Deps = Literal["release-day", "today"]

LOCKED_PLATFORM = "linux-x86_64"
_GRACE = timedelta(days=2)  # companions such as Keras often follow a release by a day or two


def host_platform() -> str:
    return f"{sys.platform}-{platform.machine()}"


@dataclass(frozen=True, kw_only=True)
class Spec:
    """An environment as it is asked for."""

    version: str
    device: Device = "cpu"
    platform: str = LOCKED_PLATFORM
    packages: tuple[str, ...] = ()
    deps: Deps = "release-day"

    @property
    def plain(self) -> bool:
        return not self.packages and self.deps == "release-day"

    def __str__(self) -> str:
        today = ["today's dependencies"] if self.deps == "today" else []
        extras = ", ".join([*self.packages, *today])
        return f"{self.version} {self.device}" + (f" with {extras}" if extras else "")


@dataclass(frozen=True)
class Lock:
    """A requirements file whose first comments, `# key: value`, say what else it needs."""

    spec: Spec
    text: str

    @cached_property
    def id(self) -> str:
        return digest(self.text)

    @property
    def name(self) -> str:
        return f"{self.spec.version}-{self.spec.device}"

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
    note: Callable[[str], None] = lambda _: None

    def path(self, spec: Spec) -> Path:
        return self.folder / f"{spec.version}-{spec.device}.txt"

    def get(self, spec: Spec) -> Lock:
        """The committed lock if there is one; else one resolved now and kept in the cache."""
        rule = self._rule(spec)
        path = self.path(spec)
        if spec.plain and spec.platform == LOCKED_PLATFORM and path.exists():
            lock = Lock(spec, path.read_text(encoding="utf-8-sig", errors="replace"))
            if not lock.python or not lock.pins:
                raise CannotRun(
                    f"the lock {path} is damaged: it names no Python or no packages",
                    f"Restore it, or run `tfrepro lock --tf {spec.version} --force`.",
                )
            return lock
        base = self.get(replace(spec, packages=())) if spec.packages else None
        day = date.today() if spec.deps == "today" else None
        key = digest(repr(spec), repr(rule), base and base.id, day)
        path = settings.cache_folder() / "locks" / f"{spec.version}-{key}.txt"
        if not path.exists():
            write_atomically(path, (self._extend(base, spec) if base else self.resolve(spec)).text)
        return Lock(spec, path.read_text(encoding="utf-8"))

    def resolve(self, spec: Spec) -> Lock:
        """Resolve a release with no extra packages, whatever is committed."""
        rule = self._rule(spec)
        requirement, python = _choose_wheel(spec, rule)
        as_of = ""
        if spec.deps == "release-day":
            day = self.matrix.releases.get(spec.version) or index.release_day(spec.version)
            if day is None:
                raise CannotRun(
                    f"the index does not say when {spec.version} was released",
                    "Use an index that gives upload times, or --deps today.",
                )
            as_of = f"{rule.as_of or day + _GRACE}T23:59:59Z"
        overrides = (rule.overrides or []) if as_of else []
        return self._compile(spec, python, as_of, [requirement, *(rule.packages or [])], overrides)

    def _extend(self, base: Lock, spec: Spec) -> Lock:
        """Add packages and move as little else as possible. A versioned one beats any cap."""
        rule = self._rule(spec)
        requirements = [_choose_wheel(spec, rule)[0], *(rule.packages or []), *spec.packages]
        overrides = {
            canonicalize_name(parsed.name): text
            for text in [*((rule.overrides or []) if base.as_of else []), *spec.packages]
            if (parsed := Requirement(text)).specifier or parsed.url
        }
        wanted = (requirements, list(overrides.values()), base)
        if base.as_of:
            # Fails when a package is newer than the release; only then is the date lifted.
            with contextlib.suppress(installers.NoSolution, installers.NoUploadTimes):
                return self._compile(spec, base.python, base.as_of, *wanted)
        return self._compile(spec, base.python, "", *wanted)

    def _rule(self, spec: Spec) -> Rule:
        rule = self.matrix.rule_for(spec.version, spec.device)
        if rule.unavailable:
            raise CannotRun(f"TensorFlow {spec} cannot work: {rule.unavailable}")
        return rule

    def _compile(
        self,
        spec: Spec,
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
            if spec.platform == host_platform():
                # The real interpreter, because old source packages do not build on a new one.
                prefix = stack.enter_context(interpreters.prefix(python, [], self.note))
                target = [f"--python={prefix / 'bin/python'}"]
            else:
                target = [f"--python={sys.executable}", f"--python-version={python}"]
                target += ["--python-platform=x86_64-manylinux_2_28"]
            self.note(f"resolving {spec}")
            installers.uv(
                f"resolve TensorFlow {spec}",
                *("pip", "compile", folder / "in.txt", "--output-file", folder / "out.txt"),
                *("--generate-hashes", "--no-header", "--no-annotate", *target),
                *([f"--overrides={folder / 'overrides.txt'}"] if overrides else []),
                *([f"--exclude-newer={as_of}"] if as_of else []),
            )
            body = (folder / "out.txt").read_text()
        libraries = self.matrix.rule_for(spec.version, spec.device).conda or []
        header = {
            "tensorflow": f"{spec.version} ({spec.device}, {spec.platform}), by `tfrepro lock`",
            "python": python,
            "conda": " ".join(item.replace(" ", "=", 1) for item in libraries),
            "as-of": as_of,
        }
        return Lock(spec, "".join(f"# {k}: {v}\n" for k, v in header.items() if v) + body)


def _choose_wheel(spec: Spec, rule: Rule) -> tuple[str, str]:
    """The requirement and the Python: the rule's, or the nearest that the platform has."""
    wanted = Requirement(rule.requirement or "tensorflow")
    extras = f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""
    # Only x86 has tensorflow-cpu; elsewhere `tensorflow` is the CPU build.
    names = (
        [index.NIGHTLY] if version_key(spec.version).is_devrelease else [wanted.name, "tensorflow"]
    )
    usable = set(platform_tags())
    for name in names:
        minors = {
            int(tag.interpreter[3:])
            for wheel in index.wheels(name).get(spec.version, [])
            for tag in wheel.tags
            if re.fullmatch(r"cp3\d+", tag.interpreter)
            and (
                index.is_locked_platform(tag)
                if spec.platform == LOCKED_PLATFORM
                else tag.platform in usable
            )
        }
        if minors:
            preferred = int((rule.python or "3.11")[2:])
            minor = min(minors, key=lambda minor: (abs(minor - preferred), minor))
            return f"{name}{extras}=={spec.version}", f"3.{minor}"
    raise CannotRun(
        f"TensorFlow {spec.version} has no wheel for {spec.platform}",
        "Run it in a container: add --backend docker."
        if spec.platform != LOCKED_PLATFORM
        else "Check that the index has it. Containers (--backend docker) use the same wheel.",
    )
