"""The packages that are measured beside TensorFlow, and the pairs that have been tried."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from packaging.specifiers import SpecifierSet

from tfrepro.model import logs
from tfrepro.model.observations import Observation, Result
from tfrepro.model.places import version_key
from tfrepro.results.store import Store
from tfrepro.util import decoding
from tfrepro.util.errors import BadInput
from tfrepro.util.text import digest, one_line

FOLDER = "matrix/installs"


@dataclass(frozen=True)
class Companion:
    name: str
    module: str
    script: Path
    """Makes real use of it. A pair works if this passes."""
    caveat: str = ""
    """Who is affected by a failure, where that is not everyone who has the package."""
    releases: str = ">=2"
    """The releases of TensorFlow beside which it is measured."""
    compiled: bool = False
    """Its ops are linked to the `tensorflow` build, some of whose symbols tensorflow-cpu lacks."""
    installable: Mapping[str, str] = field(default_factory=dict)
    """For a Python, the versions whose own requirements have wheels for it."""

    @cached_property
    def source(self) -> str:
        return decoding.read_python(self.script)


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One version of a companion, forced onto a release as it was installed on its own day."""

    tensorflow: str
    package: str
    version: str
    needs: tuple[str, ...]
    """What was installed with it, because it failed without and does not declare that."""
    result: Result
    installed: Mapping[str, str]
    python: str

    @property
    def works(self) -> bool:
        return self.result.outcome == "ok"

    @property
    def error(self) -> str:
        return describe(self.result)


def describe(result: Result) -> str:
    """How a script failed, in one line."""
    if result.type:
        return one_line(f"{result.type}: {logs.core(result.message)}", 160)
    if result.outcome == "signal":
        return f"the process was killed by signal {result.signal}"
    return f"exit status {result.exit_code}" if result.outcome == "exit" else result.outcome


class Companions:
    """The companions of one suite. Its results are read only when a pair is asked for."""

    def __init__(self, folder: Path) -> None:
        self.store = Store(folder / "results", published=True)
        self._by_release: dict[str, list[Pair]] = {}
        path = folder / "companions.toml"
        try:
            data = decoding.read_toml(path)
            self.undeclared: dict[str, str] = data["undeclared"]
            self.listed = {
                name: Companion(name, **keys | {"script": folder / "scripts" / keys["script"]})
                for name, keys in data["packages"].items()
            }
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise BadInput(f"{path} is wrong: {error}", "See docs/installs.md.") from None

    @cached_property
    def observations(self) -> list[Observation]:
        return self.store.read()

    def is_current(self, item: Observation) -> bool:
        """Whether its script is still the one that was run."""
        companion = self.listed.get(item.repro or "")
        return companion is not None and item.script == digest(companion.source)

    @cached_property
    def attempts(self) -> list[Pair]:
        """Every current result. A pair that needs more has one without that, and one with it."""
        return self._read(None)

    def _attempts_on(self, tensorflow: str) -> list[Pair]:
        """A question about one release should not wait for the results of all the others."""
        if tensorflow not in self._by_release:
            self._by_release[tensorflow] = self._read([tensorflow])
        return self._by_release[tensorflow]

    def _read(self, releases: list[str] | None) -> list[Pair]:
        items = self.store.read(versions=releases)
        items.sort(key=lambda item: len(item.place.pins))
        pairs = [pair_of(item) for item in items if self.is_current(item)]
        pairs.sort(key=lambda pair: (version_key(pair.tensorflow), version_key(pair.version)))
        return pairs

    def pairs(self, tensorflow: str = "", package: str = "") -> list[Pair]:
        """The last attempt at each pair, oldest first. An empty argument stands for all."""
        return list(
            {
                (pair.tensorflow, pair.package, pair.version): pair
                for pair in (self._attempts_on(tensorflow) if tensorflow else self.attempts)
                if package in ("", pair.package)
            }.values()
        )

    def pair(self, tensorflow: str, package: str, version: str) -> Pair | None:
        """None if that very pair was not measured."""
        same = SpecifierSet(f"=={version_key(version).public}")
        return next((p for p in self.pairs(tensorflow, package) if p.version in same), None)

    def neighbours(self, tensorflow: str, package: str, version: str) -> list[Pair]:
        """The nearest measured versions below and above one that was not measured."""
        pairs, key = self.pairs(tensorflow, package), version_key(version)
        below = [pair for pair in pairs if version_key(pair.version) < key]
        return below[-1:] + [pair for pair in pairs if version_key(pair.version) > key][:1]

    def lacking(self, package: str, result: Result) -> Iterable[str]:
        """The undeclared requirements that a failure of this package asks for."""
        named = (
            need
            for words, need in self.undeclared.items()
            if re.search(rf"(?<![\w-]){re.escape(words)}(?![\w-])", result.message)
        )
        return dict.fromkeys(need for need in named if need != package)


def pair_of(item: Observation) -> Pair:
    assert item.repro and item.environment
    pins = {re.split("[<=>]", pin)[0]: pin for pin in sorted(item.place.pins)}
    pins.pop("tensorflow", None)
    return Pair(
        tensorflow=item.place.tensorflow,
        package=item.repro,
        version=pins.pop(item.repro).partition("==")[2],
        needs=tuple(pins.values()),
        result=item.result,
        installed=item.environment.packages,
        python=".".join(item.environment.python.split(".")[:2]),
    )
