"""All that is known of what goes with what, and the version to offer for a companion."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from packaging.specifiers import SpecifierSet

from tfrepro.installs import wheels
from tfrepro.installs.companions import FOLDER, Companions, Pair
from tfrepro.installs.diagnoses import listed, pip_install
from tfrepro.installs.wheels import Release, Wheels
from tfrepro.model.places import Place, in_releases, minor_of, version_key
from tfrepro.results.suite import Suite
from tfrepro.util import decoding

_GRACE = timedelta(days=7)  # a companion's matching version follows a release by a few days
# Where a pair brings one of these, pip would take the newest, which TensorFlow may not work with.
_HELD = ("tf-keras", "tensorflow-metadata", "protobuf")


@dataclass(frozen=True)
class Target:
    """The install that a companion has to fit. An empty Python or platform is unknown."""

    tensorflow: str
    python: str = ""
    platform: str = ""
    build: str = "tensorflow"
    """The name under which TensorFlow is installed."""


@dataclass(frozen=True)
class Fit:
    """The version of a companion to offer."""

    requirements: tuple[str, ...]
    """Its pin, and then whatever it needs."""
    basis: str
    """Why this one, as a sentence."""
    measured: bool


class Facts:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite

    @cached_property
    def wheels(self) -> Wheels:
        return wheels.load(self.suite.file(wheels.FILE))

    @cached_property
    def companions(self) -> Companions:
        return Companions(self.suite.file(FOLDER))

    def release(self, package: str, version: str) -> Release | None:
        same = version_key(version_key(version).public)  # so that 2.15 finds 2.15.0
        known = self.wheels.get(package, {})
        return next((release for v, release in known.items() if version_key(v) == same), None)

    def limits(self, package: str, version: str, target: Target) -> dict[str, SpecifierSet]:
        """What that version declares. Empty where the file does not have it."""
        if not (release := self.release(package, version)):
            return {}
        python = target.python or next(reversed(release.pythons()), wheels.ANY)
        return release.declared("3.11" if python == wheels.ANY else python, target.platform)

    def release_day(self, tensorflow: str) -> Mapping[str, str]:
        """The packages that the catalog's scripts were run with on that release, if it has any."""
        place, locks = Place(tensorflow), self.suite.locks
        return locks.get(place).pins if locks.is_committed(place) else {}

    def with_python(self, target: Target) -> Target:
        """Where the Python is unknown, the one that the release is measured on."""
        place, locks = Place(target.tensorflow), self.suite.locks
        if target.python or not locks.is_committed(place):
            return target
        return replace(target, python=locks.get(place).python)

    def releases_shown(self, text: str) -> list[str]:
        """The releases that fit the paths of a traceback. None does if it is TensorFlow 1's."""
        signs = decoding.read_toml(self.suite.file(FOLDER) / "signs.toml")
        limits = ",".join(releases for sign, releases in signs.items() if re.search(sign, text))
        named = re.findall(r"[/\\][Pp]ython([23])\.?(\d+)[/\\](?:[Ll]ib.)?\w+-packages", text)
        python = ".".join(named[-1]) if named else ""
        return [
            version
            for version, release in self.wheels["tensorflow"].items()
            if in_releases(f">=2,{limits}", version) and release.installs_on(python)
        ]

    def cuda(self, tensorflow: str) -> tuple[str, str]:
        """The CUDA and cuDNN that it needs: the oldest that it accepts, or was built with."""
        release = self.release("tensorflow", tensorflow)
        extra = "\n".join(release.requires if release else [])
        found = [
            re.search(rf"nvidia-{name}-cu\d+\S*?[>=]=(\d+\.\d+)", extra)
            for name in ("cuda-runtime", "cudnn")
        ]
        if found[0] and found[1]:
            return found[0][1], found[1][1]
        cuda, cudnn = self._built_with.get(minor_of(tensorflow), ("", ""))
        return cuda, cudnn

    @cached_property
    def _built_with(self) -> dict[str, list[str]]:
        return decoding.read_toml(self.suite.file(FOLDER) / "cuda.toml")

    def allows(self, target: Target, package: str, version: str) -> bool:
        """Whether it has a wheel there, and neither it nor TensorFlow declares the other out."""
        release, anything = self.release(package, version), SpecifierSet()
        of_tensorflow = self.limits("tensorflow", target.tensorflow, target)
        its_own = self.limits(package, version, target)
        return (
            (release is None or release.installs_on(target.python, target.platform))
            and of_tensorflow.get(package, anything).contains(version, prereleases=True)
            and its_own.get("tensorflow", anything).contains(target.tensorflow, prereleases=True)
        )

    def fit(self, target: Target, package: str) -> Fit | None:
        """What was seen to work there; or else, marked so, the best that was not measured."""
        tensorflow = target.tensorflow
        pairs = self.companions.pairs(tensorflow, package)
        own = self.release_day(tensorflow).get(package)
        failed = {pair.version for pair in pairs if not pair.works}
        if own and own not in failed and self.allows(target, package, own):
            basis = f"{package} {own} works with TensorFlow {tensorflow}, which came out with it."
            return Fit((f"{package}=={own}",), basis, True)
        for pair in reversed(pairs or self.of_another_patch(tensorflow, package)):
            if pair.works and self.allows(target, package, pair.version):
                basis = f"{package} {pair.version} works with TensorFlow {pair.tensorflow}"
                if pair.needs:
                    basis += f", given {listed(pair.needs)}, which it does not declare"
                basis += "." if pairs else f"; {tensorflow} was not measured."
                return Fit(self._requirements(pair), basis, bool(pairs))
        if (version := self.made_for(target, package)) and version not in failed:
            limit = self.limits(package, version, target)["tensorflow"]
            basis = f"{package} {version} declares tensorflow{limit}; it was not measured."
            return Fit((f"{package}=={version}",), basis, False)
        return None

    def made_for(self, target: Target, package: str) -> str:
        """The newest version that declares a closed range with that release in it. Or empty."""
        for version, release in reversed([*self.wheels.get(package, {}).items()]):
            limit = self.limits(package, version, target).get("tensorflow", "")
            if "<" in str(limit) and not release.yanked and self.allows(target, package, version):
                return version
        return ""

    def of_its_day(self, target: Target, package: str) -> str:
        """The newest version that was out, and allowed, a week after the release. Or empty."""
        if not (release := self.release("tensorflow", target.tensorflow)):
            return ""
        day = str(date.fromisoformat(release.day) + _GRACE)
        out = (one for one in reversed([*self.wheels.get(package, {}).values()]) if one.day <= day)
        allowed = (
            one for one in out if not one.yanked and self.allows(target, package, one.version)
        )
        return next((one.version for one in allowed), "")

    def not_measured(self, target: Target, package: str) -> str:
        """What can be said where there is no version to offer."""
        own = self.of_its_day(target, package)
        then = f" When that came out, the newest was {own}." if own else ""
        return f"{package} was not measured with TensorFlow {target.tensorflow}.{then}"

    def of_another_patch(self, tensorflow: str, package: str) -> list[Pair]:
        """The pairs of the last release of the same minor on which the package was measured."""
        patches = reversed(self.suite.matrix.minors.get(minor_of(tensorflow), []))
        return next(filter(None, (self.companions.pairs(one, package) for one in patches)), [])

    def measured_patch(self, tensorflow: str, package: str) -> str:
        """That release; or, if the package was measured only on another of its minor, that one."""
        pairs = self.companions.pairs(tensorflow, package)
        near = pairs or self.of_another_patch(tensorflow, package)
        return near[0].tensorflow if near else tensorflow

    def working_releases(self, package: str) -> list[str]:
        """The releases on which some version of it works, oldest first."""
        pairs = self.companions.pairs("", package)
        return list(dict.fromkeys(pair.tensorflow for pair in pairs if pair.works))

    def commands(self, target: Target, requirements: Iterable[str]) -> list[str]:
        """Installs these, and keeps pip from moving TensorFlow or adding a second build of it."""
        wanted = list(dict.fromkeys(requirements))
        leading = [text for text in wanted if self._leads_to_tensorflow(text, target)]
        if not leading:
            return [pip_install(wanted)] if wanted else []
        if target.build == "tensorflow":
            return [pip_install([f"tensorflow=={target.tensorflow}", *wanted])]
        rest = [text for text in wanted if text not in leading]
        return [*self.commands(target, rest), pip_install(leading, "--no-deps")]

    def _leads_to_tensorflow(self, requirement: str, target: Target) -> bool:
        name, _, version = requirement.partition("==")
        if not version or "*" in version:
            return False
        return bool({"tensorflow", "tf-keras"} & self.limits(name, version, target).keys())

    def _requirements(self, pair: Pair) -> tuple[str, ...]:
        brought = dict(pair.installed.items() - self.release_day(pair.tensorflow).items())
        held = (f"{name}=={brought[name]}" for name in _HELD if name in brought)
        others = (need for need in pair.needs if not need.startswith(_HELD))
        return tuple(dict.fromkeys([f"{pair.package}=={pair.version}", *held, *others]))
