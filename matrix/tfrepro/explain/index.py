"""The compiled index, matrix/answers.jsonl: each repro's rules and `Facts`, ready to use.

Reading manifests and judging cells takes most of a second, and an answer needs one repro. So
`publish` does that work once. Each part of the file has a checksum of what it was made from, and
whatever has changed since, or has local results, is read from its own files.

The first line holds what all repros share. Each repro then has two: its rules, and its facts.
"""

import json
import os
import re
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from itertools import groupby, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfrepro.explain import matching
from tfrepro.explain.matching import Rule
from tfrepro.results.facts import Ending, Facts, Form, Install, Line, Outcome, Row, Script
from tfrepro.results.suite import Suite

if TYPE_CHECKING:
    from tfrepro.results.table import Table

FILE = "matrix/answers.jsonl"
_FORMAT = 1
_OWNER = rb'"repro": ?"([\w-]+)"'


class Knowledge:
    """A suite's rules and facts. With `results`, only the cells in that folder count."""

    def __init__(self, suite: Suite, results: Path | None = None) -> None:
        self.suite, self._results = suite, results
        self._facts: dict[str, Facts] = {}

    def rules(self, within: str) -> list[Rule]:
        """The rules that could match a squeezed text."""
        return [
            rule
            for name, entry in self._entries.items()
            for rule in (
                (Rule(*row) for row in entry[3] if any(words in within for words in row[-1]))
                if entry
                else matching.rules([self.suite.catalog.failure(name)], within)
            )
        ]

    def titles(self) -> dict[str, str]:
        return {
            name: entry[2] if entry else self.suite.catalog.failure(name).title
            for name, entry in self._entries.items()
        }

    def facts(self, name: str) -> Facts:
        if name not in self._facts:
            self._facts[name] = self.compiled(name) or self._gathered(name)
        return self._facts[name]

    @cached_property
    def minors(self) -> dict[str, list[str]]:
        """Each minor's stable releases, oldest first."""
        return self._header["minors"] if self._header else self.suite.matrix.minors

    def working(self) -> list[Install]:
        """The releases that import, fit, save and load when they are installed today."""
        some = next(iter(self._entries), None)  # every repro has a row for each install
        rows = self.facts(some).on("today") if some else ()
        return [row.install for row in rows if row.install.works]

    def release(self, text: str) -> str:
        """What `--tf` names."""
        if text in self.minors:
            return self.minors[text][-1]
        listed = any(text in patches for patches in self.minors.values())
        return text if listed else self.suite.one_release(text)

    @cached_property
    def _lines(self) -> list[bytes]:
        with suppress(OSError):
            return (self.suite.root / FILE).read_bytes().splitlines()
        return []

    @cached_property
    def _header(self) -> dict[str, Any] | None:
        """None if the file is missing, damaged or of another format, or the matrix has changed."""
        with suppress(ValueError, LookupError, TypeError):
            header: dict[str, Any] = json.loads(self._lines[0])
            whole = (header["format"], header["size"]) == (_FORMAT, sum(map(len, self._lines[1:])))
            if whole and header["checksum"] == _shared_checksum(self.suite.root, header["checks"]):
                return header
        return None

    @cached_property
    def _entries(self) -> dict[str, list[Any]]:
        """Each repro's line of rules, which is empty where the manifest has changed."""
        if not self._header:
            return {name: [] for name in self.suite.catalog.failures}
        folder = f"{self.suite.root}/repros"
        stored = {entry[0]: entry for entry in json.loads(b"[%b]" % b",".join(self._lines[1::2]))}
        present = set(os.listdir(folder))
        entries: dict[str, list[Any]] = {
            name: entry if entry[1] == _checksum([f"{folder}/{name}/repro.toml"]) else []
            for name, entry in stored.items()
            if name in present
        }
        if any(not name.startswith((".", "__")) for name in present.difference(stored)):
            return {name: entries.get(name, []) for name in self.suite.catalog}
        return entries

    def compiled(self, name: str, installs: Mapping[int, Install] | None = None) -> Facts | None:
        """None where the index lacks the repro, or no longer speaks for it.

        It has a row for each of `installs`, which are by their numbers. By default, for all.
        """
        if not self._header or (self._results and not self._is_published):
            return None
        if name not in self._stored or (not self._results and name in self._with_local_results):
            return None
        _, checksum, stored = json.loads(self._stored[name])
        if checksum != _repro_checksum(self.suite.root, name):
            return None
        return _decode(stored, self._series, installs or self._installs)

    def on_release_days(self, releases: Container[str | None]) -> list[Facts]:
        """Each repro, with rows for only these, on a CPU. Empty unless all are `compiled`."""
        installs = {
            number: install
            for number, install in self._installs.items()
            if install.tensorflow in releases
            and self._series[install.line][:2] == ("release-day", "cpu")
        }
        folder = os.listdir(self.suite.root / "repros") if installs else []
        names = {name for name in folder if not name.startswith((".", "__"))}
        found = [self.compiled(name, installs) for name in self._stored if name in names]
        return list(filter(None, found)) if all(found) and len(found) == len(names) else []

    @cached_property
    def _is_published(self) -> bool:
        return bool(self._results and self._results.resolve() == self.suite.root / "matrix/results")

    @cached_property
    def _stored(self) -> dict[str, bytes]:
        """Each repro's line of facts, unread. It starts with the name."""
        return {line[2 : line.index(b'"', 2)].decode(): line for line in self._lines[2::2]}

    @cached_property
    def _installs(self) -> dict[int, Install]:
        rows = self._header["installs"] if self._header else []
        return {number: Install(*row) for number, row in enumerate(rows)}

    @cached_property
    def _series(self) -> tuple[Line, ...]:
        return tuple(Line(*row) for row in self._header["lines"]) if self._header else ()

    @cached_property
    def _with_local_results(self) -> set[str]:
        files = (path.read_bytes() for path in self.suite.local_folder.rglob("*.jsonl"))
        return {name.decode() for text in files for name in set(re.findall(_OWNER, text))}

    def _gathered(self, name: str) -> Facts:
        from tfrepro.results.gathering import Gatherer

        catalog = self.suite.catalog
        repro = catalog.find(name)
        checks = self._header["checks"] if self._header else catalog.install_checks
        return Gatherer(self.suite.table(self._results, {name, *checks})).facts(repro)


def write(suite: Suite, table: "Table") -> None:
    """Call it once the results are written. A library's few repros need no index."""
    from tfrepro.util.files import write_atomically

    if not suite.borrows:
        write_atomically(suite.root / FILE, render(suite, table))


def render(suite: Suite, table: "Table") -> str:
    """The file, for a table of all the published cells. A draft stays out of it."""
    from tfrepro.results.gathering import Gatherer

    gatherer, root, lines = Gatherer(table), suite.root, []
    for name, repro in suite.catalog.items():
        if not repro.draft:
            facts, manifest = gatherer.facts(repro), _checksum([repro.path / "repro.toml"])
            lines.append(_line([name, manifest, facts.title, list(matching.rules([repro]))]))
            lines.append(_line([name, _repro_checksum(root, name), _encode(facts)]))
    header = {
        "format": _FORMAT,
        "size": sum(map(len, lines)),
        "checksum": _shared_checksum(root, suite.catalog.install_checks),
        "checks": suite.catalog.install_checks,
        "minors": suite.matrix.minors,
        "lines": gatherer.lines,
        "installs": list(gatherer.installs.values()),
    }
    return "\n".join([_line(header), *lines, ""])


def _line(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _checksum(paths: Iterable[str | Path]) -> int:
    total = 0
    for path in paths:
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            total = zlib.crc32(file.read(), zlib.crc32(os.path.basename(path).encode(), total))
    return total


def _repro_files(root: Path, name: str) -> Iterator[str]:
    folder = f"{root}/repros/{name}"
    with suppress(OSError):
        scripts = sorted(file for file in os.listdir(folder) if file.endswith(".py"))
        yield from (f"{folder}/{file}" for file in ("repro.toml", *scripts))
    yield f"{root}/matrix/results/repros/{name}.jsonl"


def _repro_checksum(root: Path, name: str) -> int:
    return _checksum(_repro_files(root, name))


def _shared_checksum(root: Path, checks: Iterable[str]) -> int:
    """A changed lock makes cells stale, and the checks say which installs work."""
    locks = sorted(map(str, (root / "matrix/locks").rglob("*.txt")))
    of_checks = [path for name in checks for path in _repro_files(root, name)]
    return _checksum([root / "matrix/matrix.toml", *locks, *of_checks])


def _encode(facts: Facts) -> dict[str, Any]:
    """Neighbours mostly have one outcome, which is stored with the length of their run."""
    stored = {field.name: getattr(facts, field.name) for field in fields(facts)}
    del stored["lines"]
    rows = (
        row.outcome._replace(endings=list(row.outcome.endings.values()))  # type: ignore[arg-type]
        for row in facts.rows
    )
    outcomes: list[Outcome] = []
    stored["rows"] = []
    for outcome, run in groupby(rows):
        outcomes += [] if outcome in outcomes else [outcome]
        stored["rows"].append([outcomes.index(outcome), len(list(run))])
    lists = {"symptoms": list(facts.symptoms.values()), "scripts": list(facts.scripts.values())}
    return stored | lists | {"outcomes": outcomes}


def _decode(
    stored: dict[str, Any], lines: tuple[Line, ...], installs: Mapping[int, Install]
) -> Facts:
    each, distinct = list[int](), stored.pop("outcomes")
    for number, count in stored.pop("rows"):
        each += [number] * count
    values = {key: _tuples(value) for key, value in stored.items()}
    scripts, outcomes = {row[0]: Script(*row) for row in values["scripts"]}, {}
    for number in {each[at] for at in installs}:
        endings, *rest = _tuples(distinct[number])
        outcomes[number] = Outcome(dict(zip(scripts, starmap(Ending, endings), strict=True)), *rest)
    values |= {
        "scripts": scripts,
        "symptoms": {row[0]: Form(*row) for row in values["symptoms"]},
        "lines": lines,
        "rows": tuple(Row(install, outcomes[each[at]]) for at, install in installs.items()),
    }
    return Facts(**values)


def _tuples(value: Any) -> Any:
    if type(value) is not list:
        return value
    return tuple([_tuples(item) if type(item) is list else item for item in value])
