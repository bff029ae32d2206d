"""A folder of observations. It keeps rivals side by side; `precedence` chooses between them.

Runs append to a file for each release. Published results are sorted into a file for each repro,
so that a command reads only the repros that it needs. Any folder may hold both.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from tfrepro.model.observations import Environment, Observation
from tfrepro.results import records
from tfrepro.util import reporter
from tfrepro.util.errors import BadInput
from tfrepro.util.files import write_atomically

_TEXTS = "texts.jsonl"
_BY_RELEASE = "*-[cg]pu-*.jsonl"
_BY_REPRO = "repros/*.jsonl"
_ENVIRONMENTS = "environments/*.json"
_OWNER = '{"repro":"'


class Store:
    def __init__(self, folder: Path, *, published: bool = False) -> None:
        self.folder = folder
        self.damaged: dict[Path, int] = {}
        """How many lines could not be read, in each file that has been read and has any."""
        self._published = published
        self._environments: dict[str, Environment] = {}

    def read(
        self, *, versions: Collection[str] | None = None, repros: Collection[str] | None = None
    ) -> list[Observation]:
        """In the order written. A line is left out only if the very same job was run again."""
        decoder = records.Decoder(self._environment, self._published)
        paths = [
            path
            for path in sorted(self.folder.glob(_BY_RELEASE))
            if versions is None or path.name.partition("-")[0] in versions
        ]
        if paths and (self.folder / _TEXTS).exists():
            paths.insert(0, self.folder / _TEXTS)
        if repros is None:
            paths += sorted(self.folder.glob(_BY_REPRO))
        else:
            paths += filter(Path.is_file, map(self._file_of, repros))
        return [
            item
            for path in paths
            for item in self._read_file(path, decoder, repros)
            if (versions is None or item.place.tensorflow in versions)
            and (repros is None or item.repro in repros)
        ]

    def add(self, observations: Iterable[Observation]) -> None:
        """Append, so that an interruption loses nothing that was added before."""
        with self._lock():
            for path, group in self._by_release(observations).items():
                with path.open("ab+") as file:
                    if file.tell():
                        file.seek(-1, 2)
                        file.write(b"" if file.read(1) == b"\n" else b"\n")  # after a torn line
                    file.write(_release_block(group).encode())

    def compact(self, versions: Collection[str]) -> None:
        """Drop replaced observations and damaged lines."""
        with self._lock():
            for path, group in self._by_release(self.read(versions=versions)).items():
                write_atomically(path, _release_block(group))

    def replace(self, observations: Iterable[Observation]) -> None:
        """Make the folder hold exactly these, by release."""
        groups = self._by_release(observations)
        self._hold({path: _release_block(group) for path, group in groups.items()})

    def publish(self, observations: Iterable[Observation]) -> None:
        """Make the folder hold exactly these, by repro, and touch only the files that change."""
        files: dict[Path, str] = {}
        groups: dict[str, list[Observation]] = {}
        for item in observations:
            groups.setdefault(item.repro or "", []).append(item)
            if (
                item.environment
                and (path := self._environment_file(item.environment.id)) not in files
            ):
                files[path] = json.dumps(asdict(item.environment), indent=0) + "\n"
        self._hold(
            files | {self._file_of(n): _repro_block(n, group) for n, group in groups.items()}
        )

    def _hold(self, files: dict[Path, str]) -> None:
        """Old files go last, so that a crash between two writes loses nothing."""
        with self._lock():
            for path, text in files.items():
                if not path.exists() or path.read_bytes() != text.encode():
                    write_atomically(path, text)
            for pattern in (_BY_RELEASE, _BY_REPRO, _TEXTS, _ENVIRONMENTS):
                for path in set(self.folder.glob(pattern)).difference(files):
                    path.unlink()

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock  # slow to load, and only writers need it

        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock")

    def _file_of(self, repro: str) -> Path:
        return self.folder / _BY_REPRO.replace("*", repro)

    def _environment_file(self, name: str) -> Path:
        return self.folder / _ENVIRONMENTS.replace("*", name)

    def _environment(self, name: str) -> Environment:
        if name not in self._environments:
            path = self._environment_file(name)
            if not name.isalnum() or not path.is_file():
                raise KeyError(name)
            text = path.read_text(encoding="utf-8-sig")
            self._environments[name] = records.read_environment(records.parse(text))
        return self._environments[name]

    def _by_release(self, observations: Iterable[Observation]) -> dict[Path, list[Observation]]:
        files: dict[Path, list[Observation]] = {}
        for item in observations:
            name = f"{item.place.tensorflow}-{item.place.device}-{item.backend}.jsonl"
            files.setdefault(self.folder / name, []).append(item)
        return files

    def _read_file(
        self, path: Path, decoder: records.Decoder, repros: Collection[str] | None
    ) -> Iterable[Observation]:
        latest: dict[object, Observation] = {}
        damaged = 0
        decoder.start_file()
        for line in path.read_text(encoding="utf-8-sig", errors="replace").split("\n"):
            if not line.strip() or (repros is not None and _is_anothers(line, repros)):
                continue
            try:
                item = decoder.decode(records.parse(line))
            except records.NewerFormat as error:
                raise BadInput(
                    f"{path} has schema {error}, and this tfrepro reads up to {records.FORMAT}",
                    "Upgrade tfrepro.",
                ) from None
            except (ValueError, KeyError, TypeError, AttributeError):
                damaged += 1
                continue
            if item:
                job = (item.slot, item.key, item.script, item.result.measured)
                latest.pop(job, None)
                latest[job] = item
        if damaged and path not in self.damaged:
            self.damaged[path] = damaged
            reporter.warn(
                f"{path}: skipped {damaged} damaged line(s); `tfrepro run` measures them again"
            )
        return latest.values()


def _is_anothers(line: str, repros: Collection[str]) -> bool:
    """Spares parsing most lines of a release's file when few repros are wanted."""
    return line.startswith(_OWNER) and line[len(_OWNER) :].partition('"')[0] not in repros


def _release_block(group: list[Observation]) -> str:
    """A header that names the release, then environments, texts and observations."""
    place, texts = group[0].place, dict[str, str]()
    header = {"tensorflow": place.tensorflow, "device": place.device, "backend": group[0].backend}
    environments = {item.environment.id: item.environment for item in group if item.environment}
    lines = [records.observation_line(item, header, texts) for item in group]
    return "".join(
        [
            records.line({"schema": records.FORMAT, **header}),
            *(records.line({"id": n, **asdict(env)}) for n, env in sorted(environments.items())),
            records.text_lines(texts),
            *lines,
        ]
    )


def _repro_block(name: str, group: list[Observation]) -> str:
    """Texts, then a header for each script and a line for each of its cells, series by series."""
    lines, texts = [], dict[str, str]()
    group.sort(
        key=lambda o: (o.case, o.place.device, bool(o.place.as_of), o.place.order, o.backend)
    )
    for script, cells in groupby(group, lambda item: item.script):
        header = {"repro": name, "script": script}
        lines.append(records.line({"schema": records.FORMAT, **header}))
        lines += (records.observation_line(item, header, texts) for item in cells)
    start = records.line({"schema": records.FORMAT, "repro": name})
    return "".join([start, records.text_lines(texts), *lines])
