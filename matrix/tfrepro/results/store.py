"""Observations on disk: a folder of JSON Lines files. docs/results.md gives the format."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from filelock import FileLock
from pydantic_core import from_json

from tfrepro.model import (
    OK,
    SCHEMA,
    BackendName,
    Device,
    Environment,
    Observation,
    Outcome,
    Result,
    digest,
    version_key,
)
from tfrepro.util.errors import BadInput
from tfrepro.util.files import write_atomically

TEXTS = "texts.jsonl"
_PATTERN = "*-[cg]pu-*.jsonl"
_INLINE = 60  # longer texts are stored once, under their hash
_PASSED = Result(outcome="ok")  # the commonest result by far, so it is shared
_OUTCOMES = frozenset(get_args(Outcome))
_DETAILS = frozenset({*asdict(_PASSED), "message_text", "log_text"}) - {"outcome"}
_PLACES = frozenset((d, b) for d in get_args(Device) for b in get_args(BackendName))

Record = dict[str, Any]


class Store:
    """Reads and writes one results folder. `warn` hears of lines that could not be read."""

    def __init__(self, folder: Path, warn: Callable[[str], None] = lambda _: None) -> None:
        self.folder = folder
        self._warn = warn

    def read(self, versions: Iterable[str] | None = None) -> list[Observation]:
        """The latest observation of every slot, for some releases or for all."""
        patterns = [_PATTERN] if versions is None else [f"{v}{_PATTERN[1:]}" for v in versions]
        paths = sorted(path for pattern in patterns for path in self.folder.glob(pattern))
        decoder = _Decoder()
        if paths and (self.folder / TEXTS).exists():
            paths.insert(0, self.folder / TEXTS)
        return [observation for path in paths for observation in self._read_file(path, decoder)]

    def add(self, observations: Iterable[Observation]) -> None:
        """Append, so that an interruption loses nothing that was added before."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._lock():
            for name, group in _by_file(observations).items():
                with (self.folder / name).open("ab+") as file:
                    if file.tell():
                        file.seek(-1, 2)
                        file.write(b"" if file.read(1) == b"\n" else b"\n")  # after a torn line
                    file.write(_encode(group).encode())

    def compact(self, versions: Iterable[str]) -> None:
        """Drop replaced observations and damaged lines."""
        if self.folder.is_dir():
            with self._lock():
                for name, group in _by_file(Store(self.folder).read(versions)).items():
                    write_atomically(self.folder / name, _encode(group))

    def replace(self, observations: Iterable[Observation]) -> None:
        """Make the folder hold exactly these: sorted, with each long text stored once."""
        texts: dict[str, str] = {}
        files = {name: _encode(group, texts) for name, group in _by_file(observations).items()}
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._lock():
            # The old texts stay until no file refers to them, so a crash between writes is safe.
            old = _Decoder()
            if (self.folder / TEXTS).exists():
                self._read_file(self.folder / TEXTS, old)
            write_atomically(self.folder / TEXTS, _encode_texts(old.texts | texts))
            for name, content in files.items():
                write_atomically(self.folder / name, content)
            for path in self.folder.glob(_PATTERN):
                if path.name not in files:
                    path.unlink()
            write_atomically(self.folder / TEXTS, _encode_texts(texts))

    def _lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    def _read_file(self, path: Path, decoder: "_Decoder") -> list[Observation]:
        latest: dict[tuple[str, ...], Observation] = {}
        damaged = 0
        decoder.start_file()
        for line in path.read_text(encoding="utf-8-sig", errors="replace").split("\n"):
            if not line.strip():
                continue
            try:
                record = _parse(line)
                if record.get("schema", SCHEMA) != SCHEMA:
                    raise BadInput(
                        f"{path} has schema {record['schema']}, and this tfrepro reads {SCHEMA}",
                        "Upgrade tfrepro.",
                    )
                observation = decoder.decode(record)
            except (ValueError, KeyError, TypeError, AttributeError):
                damaged += 1
                continue
            if observation:
                slot = observation.slot
                if observation.result.outcome != "not-run" or not _measured(latest.get(slot)):
                    latest[slot] = observation
        if damaged:
            self._warn(
                f"{path}: skipped {damaged} damaged line(s); `tfrepro run` measures them again"
            )
        return list(latest.values())


def _parse(line: str) -> Any:
    try:
        return from_json(line)  # faster than `json`, and repeated strings share their memory
    except ValueError:
        return json.loads(line)  # a message may hold a lone surrogate, which only this reads


def _measured(observation: Observation | None) -> bool:
    return observation is not None and observation.result.measured


def _by_file(observations: Iterable[Observation]) -> dict[str, list[Observation]]:
    files: dict[str, list[Observation]] = {}
    for item in sorted(observations, key=lambda item: item.slot):
        files.setdefault(f"{item.tensorflow}-{item.device}-{item.backend}.jsonl", []).append(item)
    return files


def _line(record: Record) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def _encode_texts(texts: dict[str, str]) -> str:
    return "".join(_line({"text": name, "body": texts[name]}) for name in sorted(texts))


def _encode(group: list[Observation], shared_texts: dict[str, str] | None = None) -> str:
    """One block: a header that names the place, then environments, texts and observations."""
    texts = {} if shared_texts is None else shared_texts
    first = group[0]
    place = {"tensorflow": first.tensorflow, "device": first.device, "backend": first.backend}
    environments = {item.environment.id: item.environment for item in group if item.environment}
    lines = [_line(_observation_record(item, texts)) for item in group]
    return "".join(
        [
            _line({"schema": SCHEMA, **place}),
            *(_line({"id": name, **asdict(env)}) for name, env in sorted(environments.items())),
            _encode_texts(texts) if shared_texts is None else "",
            *lines,
        ]
    )


def _observation_record(item: Observation, texts: dict[str, str]) -> Record:
    record = {
        "repro": item.repro,
        "case": item.case,
        "variant": item.variant,
        **_result_record(item.result, texts),
        "others": [_result_record(other, texts) for other in item.others],
        "conflict": item.conflict,
        "script": item.script,
        "setup": item.setup,
        "key": item.key,
        "environment": item.environment and item.environment.id,
        "mode": item.mode if item.result.measured else None,
        "network": item.network if item.network != "loopback" else None,
        "time": item.time,
        "seconds": item.seconds,
    }
    return {name: value for name, value in record.items() if value or name == "exit_code"}


def _result_record(result: Result, texts: dict[str, str]) -> Record:
    record = {name: value for name, value in asdict(result).items() if value not in (None, "")}
    for name in ("message", "log"):
        if len(record.get(name, "")) > _INLINE:
            body = record.pop(name)
            record[f"{name}_text"] = digest(body)
            texts[digest(body)] = body
    return record


class _Decoder:
    """Turns records into observations, remembering the records that later ones refer to."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self._environments: dict[str, Environment] = {}
        self._place: Record = {}

    def start_file(self) -> None:
        """A file with a damaged header must not pass as more of the previous release."""
        self._place = {}

    def decode(self, record: Record) -> Observation | None:
        if "case" in record:
            return self._observation(record)
        if "text" in record:
            self.texts[record["text"]] = _text(record["body"])
        elif "schema" in record:
            self._place = {}
            version_key(record["tensorflow"])
            if (record["device"], record["backend"]) not in _PLACES:
                raise ValueError(record)
            self._place = {name: record[name] for name in ("tensorflow", "device", "backend")}
        else:
            self._environments[record["id"]] = Environment(
                python=_text(record["python"]),
                platform=_text(record["platform"]),
                lock=_text(record["lock"]),
                packages={name: _text(value) for name, value in record["packages"].items()},
                gpu=_text(record.get("gpu", "")),
            )
        return None

    def _observation(self, record: Record) -> Observation:
        get, place = record.get, self._place
        return Observation(
            repro=_text(get("repro", "")) or None,
            case=_text(record["case"]),
            tensorflow=place["tensorflow"],
            device=place["device"],
            backend=place["backend"],
            variant=_text(get("variant", "")),
            result=self._result(record),
            others=tuple(map(self._result, record["others"])) if "others" in record else (),
            conflict=get("conflict", False),
            script=_text(get("script", "")),
            setup=get("setup", ""),
            key=get("key", ""),
            environment=self._environments[get("environment", "")] if get("environment") else None,
            mode="forked" if get("mode") == "forked" else "fresh",
            network="host" if get("network") == "host" else "loopback",
            time=_text(get("time", "")),
            seconds=float(get("seconds", 0.0)),
        )

    def _result(self, record: Record) -> Result:
        get = record.get
        if record["outcome"] not in _OUTCOMES:
            raise ValueError(record)
        if record["outcome"] == OK and _DETAILS.isdisjoint(record):
            return _PASSED
        return Result(
            outcome=record["outcome"],
            type=_text(get("type", "")) or None,
            message=self._long_text(record, "message", "message_text"),
            signal=get("signal"),
            exit_code=get("exit_code"),
            log=self._long_text(record, "log", "log_text"),
        )

    def _long_text(self, record: Record, inline: str, reference: str) -> str:
        if reference in record:
            return self.texts[record[reference]]
        return _text(record.get(inline, ""))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def overlay(*layers: Iterable[Observation]) -> Iterator[Observation]:
    """One observation per slot: later layers win, but "not run" never hides a measurement."""
    chosen: dict[tuple[str, ...], Observation] = {}
    for layer in layers:
        for observation in layer:
            if observation.result.measured or not _measured(chosen.get(observation.slot)):
                chosen[observation.slot] = observation
    return iter(chosen.values())
