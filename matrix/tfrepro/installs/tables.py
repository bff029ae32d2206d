"""What goes with what, for `tfrepro versions` and its page in the manual."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tfrepro.installs.companions import Pair
from tfrepro.installs.diagnoses import listed
from tfrepro.installs.facts import Facts, Target
from tfrepro.installs.wheels import ON_APPLE_SILICON, PLATFORMS, python_span
from tfrepro.model.places import in_releases, minor_of
from tfrepro.util.errors import BadInput, nearest

PAGE = "docs/versions.md"
_MEASURED_ON = "Companions were measured on Linux x86-64, and only at the versions that are named."
Table = list[list[str]]


@dataclass(frozen=True)
class Question:
    releases: Sequence[str] = ()
    """With none: the last patch of each minor that has a wheel for the Python and the platform."""
    packages: Sequence[Requirement] = ()
    python: str = ""
    platform: str = ""


def package(facts: Facts, text: str) -> Requirement:
    """A companion as people name it, such as `tf_keras`, `probability` or `numpy==2.0.2`."""
    try:
        wanted = Requirement(text)
    except InvalidRequirement:
        remedy = "Write it like numpy or numpy==2.0.2, and give TensorFlow's release with --tf."
        raise BadInput(f"{text!r} is not a package", remedy) from None
    name, known = canonicalize_name(wanted.name), facts.companions.listed
    if not (found := next((n for n in (name, f"tensorflow-{name}") if n in known), None)):
        close = "".join(f"Did you mean {other}? " for other in nearest(name, known, 0.8)[:1])
        raise BadInput(
            f"{wanted.name} is not a measured companion",
            f"{close}They are {listed(known)}. For TensorFlow itself, give --tf.",
        )
    wanted.name = found
    return wanted


def _releases(facts: Facts, asked: Question) -> list[str]:
    if asked.releases:
        return list(asked.releases)
    able = (
        release.version
        for release in facts.wheels["tensorflow"].values()
        if release.version in facts.suite.matrix.releases
        and release.installs_on(asked.python, asked.platform)
    )
    last = {minor_of(version): version for version in able}
    measured = {pair.tensorflow for pair in facts.companions.attempts}
    kept = {*last.values(), *(v for v in measured if minor_of(v) in last)}
    return [version for version in facts.suite.matrix.stable if version in kept]


def _pythons(facts: Facts, version: str, platform: str, python: str = "") -> list[str]:
    release = facts.release("tensorflow", version)
    return [one for one in (release.pythons(platform) if release else []) if python in ("", one)]


def _platforms(asked: Question) -> list[str]:
    return [asked.platform] if asked.platform else list(PLATFORMS)


def _packages(facts: Facts, asked: Question) -> Sequence[Requirement]:
    return asked.packages or [Requirement(name) for name in facts.companions.listed]


def _pairs(facts: Facts, version: str, wanted: Requirement) -> list[Pair]:
    return [
        p for p in facts.companions.pairs(version, wanted.name) if p.version in wanted.specifier
    ]


def _pinned(wanted: Requirement) -> str | None:
    exact = (s.version for s in wanted.specifier if s.operator == "==" and "*" not in s.version)
    return next(exact, None)


def document(facts: Facts, asked: Question) -> dict[str, Any]:
    releases = _releases(facts, asked)
    wheels = [
        {"tensorflow": version, "platform": platform, "pythons": pythons}
        | dict(zip(("cuda", "cudnn"), _gpu(facts, version, platform), strict=True))
        for version in releases
        for platform in _platforms(asked)
        if (pythons := _pythons(facts, version, platform, asked.python))
    ]
    pairs: list[dict[str, Any]] = []
    for version in releases:
        for wanted in _packages(facts, asked):
            which = {"tensorflow": version, "package": wanted.name}
            pairs += [
                which
                | {"version": pair.version, "works": pair.works, "needs": list(pair.needs)}
                | {"error": None if pair.works else pair.error}
                for pair in _pairs(facts, version, wanted)
            ] or [which | {"version": _pinned(wanted), "works": None, "needs": [], "error": None}]
    return {"schema": 1, "wheels": wheels, "pairs": pairs}


def _gpu(facts: Facts, version: str, platform: str) -> tuple[str | None, str | None]:
    """The wheels with CUDA are those for Linux x86-64 and, up to 2.10, for Windows."""
    cuda, cudnn = facts.cuda(version)
    windows = platform.startswith("windows") and int(version.split(".")[1]) <= 10
    return (cuda or None, cudnn or None) if windows or platform == "linux-x86_64" else (None, None)


def wheel_table(facts: Facts, asked: Question) -> Table:
    rows = [["TensorFlow", *(PLATFORMS[name] for name in _platforms(asked)), "CUDA", "cuDNN"]]
    for version in _releases(facts, asked):
        spans = [python_span(_pythons(facts, version, name)) or "-" for name in _platforms(asked)]
        known = facts.release("tensorflow", version)
        cells = [*spans, *facts.cuda(version)]
        rows.append([version, *(cell if known and cell else "unknown" for cell in cells)])
    return rows


def _summary(pairs: list[Pair]) -> tuple[str, str]:
    """The versions that work, with what they need, and those that fail."""
    working = [
        ", ".join(pair.version for pair in same) + (f" with {listed(needs)}" if needs else "")
        for needs, same in groupby((pair for pair in pairs if pair.works), lambda p: p.needs)
    ]
    failing = ", ".join(pair.version for pair in pairs if not pair.works)
    return "; ".join(working) or "none that was tried", failing


def _of_a_release(facts: Facts, asked: Question, version: str) -> Iterator[str]:
    target = Target(version, asked.python, asked.platform)
    unmeasured, borrowed = [], set()
    width = max(len(wanted.name) for wanted in _packages(facts, asked)) + 1
    for wanted in _packages(facts, asked):
        fit = facts.fit(target, wanted.name) if asked.packages else None
        patch = facts.measured_patch(version, wanted.name)
        pairs = _pairs(facts, patch, wanted)
        if patch != version and patch not in borrowed:
            borrowed.add(patch)
            yield f"{version} itself was not measured. These are the results of {patch}:"
        if pairs and wanted.specifier:
            yield from map(_verdict, pairs)
        elif pairs:
            working, failing = _summary(pairs)
            yield f"{wanted.name:<{width}} works: {working}"
            yield from [f"{'':<{width}} fails: {failing}"] if failing else []
        elif near := facts.companions.neighbours(patch, wanted.name, _pinned(wanted) or "0"):
            yield f"{wanted} was not measured. Nearest:"
            yield from (f"  {_verdict(pair)}" for pair in near)
        elif not fit:
            is_of_use = in_releases(facts.companions.listed[wanted.name].releases, version)
            unmeasured += [wanted.name] if is_of_use or asked.packages else []
        if fit:
            yield from [] if pairs and fit.measured else [fit.basis]
            yield from facts.commands(target, fit.requirements)
    if unmeasured:
        yield from textwrap.wrap(f"Not measured: {listed(unmeasured)}.", 98, break_on_hyphens=False)


def _verdict(pair: Pair) -> str:
    needs = f" with {listed(pair.needs)}" if pair.needs else ""
    return f"{pair.package} {pair.version}{needs} " + (
        "works" if pair.works else f"fails: {pair.error}"
    )


def _is_measured(facts: Facts, asked: Question, version: str) -> bool:
    return any(facts.companions.pairs(version, one.name) for one in _packages(facts, asked))


def lines(facts: Facts, asked: Question) -> Iterator[str]:
    releases = _releases(facts, asked)
    where = " on ".join(
        filter(None, [asked.python and f"Python {asked.python}", PLATFORMS.get(asked.platform)])
    )
    if not releases:
        yield f"No release of TensorFlow 2 has a wheel for {where}."
        return
    if not asked.packages:
        table = wheel_table(facts, asked)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    for version in asked.releases:
        release = facts.release("tensorflow", version)
        if release and not release.installs_on(asked.python, asked.platform):
            yield f"\nTensorFlow {version} has no wheel for {where}."
    measured = [version for version in releases if _is_measured(facts, asked, version)]
    if not asked.packages and not asked.releases:
        yield "\nGive --tf, or a package such as keras, to see the companions that were measured."
        return
    for number, version in enumerate(asked.releases or measured):
        yield ("\n" if number or not asked.packages else "") + f"With TensorFlow {version}"
        yield from (f"  {line}" for line in _of_a_release(facts, asked, version))
    if not asked.releases and not measured:
        yield f"Not measured on any such release: {listed(one.name for one in asked.packages)}."
        return
    others = "" if asked.releases or measured == releases else "\nNo other release was measured."
    yield f"\n{_MEASURED_ON}{others}"


def page(facts: Facts) -> str:
    """The whole of `PAGE`."""
    parts = [
        "<!-- Generated from matrix/installs by `tfrepro publish`. Do not edit. -->",
        "# What goes with what",
        "`tfrepro versions` prints these tables. [Installs](installs.md) says how they are made.",
        "## Pythons, platforms and CUDA",
        "The Pythons that have a wheel of `tensorflow`, for the last patch of each minor.",
        _markdown(wheel_table(facts, Question())),
        ON_APPLE_SILICON,
        "## Companions",
        f"{_MEASURED_ON} Any other version or release is not measured.",
    ]
    for name, companion in facts.companions.listed.items():
        rows = [
            [version, *_summary(list(pairs))]
            for version, pairs in groupby(facts.companions.pairs("", name), lambda p: p.tensorflow)
        ]
        table = _markdown([["TensorFlow", "Works", "Fails"], *rows]) if rows else "Not measured."
        parts += [f"### {name}", companion.source.split('"""')[1], table]
    return "\n\n".join(parts) + "\n"


def _markdown(table: Table) -> str:
    header, *rows = ("| " + " | ".join(row).replace("<", "&lt;") + " |" for row in table)
    return "\n".join([header, "|---" * len(table[0]) + "|", *rows])
