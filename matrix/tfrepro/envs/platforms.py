"""The platforms that TensorFlow is built for, and which of its wheels suits each."""

import platform
import re
import sys
from functools import cache

from packaging.requirements import Requirement
from packaging.tags import Tag, platform_tags

from tfrepro.catalog.releases import Rule
from tfrepro.envs import index
from tfrepro.model.places import LOCKED_PLATFORM, Place, version_key
from tfrepro.util.errors import CannotRun

TARGETS = {
    LOCKED_PLATFORM: "x86_64-manylinux_2_28",
    "linux-aarch64": "aarch64-manylinux_2_28",
    "darwin-arm64": "aarch64-apple-darwin",
    "darwin-x86_64": "x86_64-apple-darwin",
}
"""uv's name for each."""


def host() -> str:
    return f"{sys.platform}-{platform.machine()}"


def suits(tag: Tag, name: str) -> bool:
    """Whether a wheel with this tag installs on the platform, with the right Python."""
    if tag.platform == "any":
        return True
    if name == host() and name != LOCKED_PLATFORM:
        return tag.platform in _host_tags()
    system, _, machine = name.partition("-")
    pattern = f"macosx.*_({machine}|universal2)" if system == "darwin" else f"manylinux.*_{machine}"
    return bool(re.fullmatch(pattern, tag.platform))


@cache
def _host_tags() -> frozenset[str]:
    return frozenset(platform_tags())


def distributions(place: Place, rule: Rule) -> dict[str, str]:
    """The requirements that could supply a release, by name, the best first."""
    wanted = Requirement(rule.requirement or "tensorflow")
    extras = f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""
    # Only x86 has tensorflow-cpu; elsewhere `tensorflow` is the CPU build.
    nightly = version_key(place.tensorflow).is_devrelease
    names = [index.NIGHTLY] if nightly else [wanted.name, "tensorflow"]
    return {name: f"{name}{extras}=={place.tensorflow}" for name in names}


def pythons(name: str, place: Place) -> list[str]:
    """The Pythons for which a distribution has a wheel of the place's release and platform."""
    minors = {
        int(tag.interpreter[3:])
        for wheel in index.wheels(name).get(place.tensorflow, [])
        for tag in wheel.tags
        if re.fullmatch(r"cp3\d+", tag.interpreter) and suits(tag, place.platform)
    }
    return [f"3.{minor}" for minor in sorted(minors)]


def has_wheel(place: Place, rule: Rule) -> bool:
    return any(pythons(name, place) for name in distributions(place, rule))


def choose_wheel(place: Place, rule: Rule) -> tuple[str, str]:
    """The distribution and the Python: the place's, the rule's, or the nearest with a wheel."""
    offered: list[str] = []
    for name in distributions(place, rule):
        found = pythons(name, place)
        if place.python in found:
            return name, place.python
        if found and not place.python:
            preferred = int((rule.python or "3.11")[2:])
            return name, min(found, key=lambda python: abs(int(python[2:]) - preferred))
        offered = offered or found
    if offered:
        raise CannotRun(
            f"TensorFlow {place.tensorflow} has no wheel for Python {place.python}",
            f"Give --python one of {', '.join(offered)}.",
        )
    raise CannotRun(
        f"TensorFlow {place.tensorflow} has no wheel for {place.platform}",
        container_advice(place.platform)
        if place.platform != LOCKED_PLATFORM
        else "Check that the index has it. Containers (--backend docker) use the same wheel.",
    )


def container_advice(name: str) -> str:
    advice = "To run it in a container, add --backend docker."
    if name.endswith("x86_64"):
        return advice
    return (
        f"{advice} That is an x86 container, and its emulation may lack AVX, "
        "without which TensorFlow dies on import with an illegal instruction."
    )
