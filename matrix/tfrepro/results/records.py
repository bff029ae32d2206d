"""Observations as lines of JSON. docs/results.md gives the format."""

import json
import shlex
from collections.abc import Callable
from dataclasses import asdict
from datetime import date
from functools import cache
from typing import Any, get_args

from pydantic_core import from_json

from tfrepro.model.observations import Environment, Observation, Outcome, Result
from tfrepro.model.places import DEVICES, TODAY, BackendName, Device, Place, version_key
from tfrepro.util.scrubbing import shown_value
from tfrepro.util.text import digest

Record = dict[str, Any]

FORMAT = 2
_INLINE = 60  # longer texts are stored once, under their hash
_PASSED = Result(outcome="ok")  # the commonest result by far, so it is shared
_OUTCOMES = frozenset(get_args(Outcome))
_BACKENDS = frozenset(get_args(BackendName))
_DETAILS = frozenset({*asdict(_PASSED), "message_text", "log_text"}) - {"outcome"}
_PLACE_KEYS = ("as_of", "keras", "python", "pins", "requirements", "installed")
_DEFAULTS = {"device": "cpu", "backend": "venv", "network": "loopback"}


class NewerFormat(Exception):
    """A header names a schema that this tfrepro does not know."""


def parse(line: str) -> Any:
    try:
        return from_json(line)  # faster than `json`, and repeated strings share their memory
    except ValueError:
        return json.loads(line)  # a message may hold a lone surrogate, which only this reads


def line(record: Record) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def text_lines(texts: dict[str, str]) -> str:
    return "".join(line({"text": name, "body": texts[name]}) for name in sorted(texts))


def place_record(place: Place) -> Record:
    extras = {key: value for key in _PLACE_KEYS if (value := getattr(place, key))}
    return {"tensorflow": place.tensorflow, "device": place.device, **extras}


def observation_line(item: Observation, header: Record, texts: dict[str, str]) -> str:
    """It leaves out what is empty and what the header says. Long texts are added to `texts`."""
    record = {
        "repro": item.repro,
        "case": item.case,
        **place_record(item.place),
        "backend": item.backend,
        "settings": item.settings,
        **_result_record(item.result, texts),
        "others": [_result_record(other, texts) for other in item.others],
        "conflict": item.conflict,
        "script": item.script,
        "setup": item.setup,
        "key": item.key,
        "environment": item.environment and item.environment.id,
        "mode": item.mode if item.result.measured else None,
        "network": item.network,
        "time": item.time,
        "seconds": item.seconds,
    }
    known = _DEFAULTS | header
    return line({k: v for k, v in record.items() if (v or k == "exit_code") and v != known.get(k)})


def _result_record(result: Result, texts: dict[str, str]) -> Record:
    record = {name: value for name, value in asdict(result).items() if value not in (None, "")}
    for name in ("message", "log"):
        if len(record.get(name, "")) > _INLINE:
            body = record.pop(name)
            record[f"{name}_text"] = digest(body)
            texts[digest(body)] = body
    return record


def read_place(record: Record) -> Place:
    get = record.get
    return _place(
        record["tensorflow"],
        get("device", "cpu"),
        get("as_of", ""),
        get("keras", ""),
        get("python", ""),
        tuple(get("pins", ())),
        tuple(get("requirements", ())),
        get("installed", ""),
    )


@cache
def _place(tensorflow: str, device: Device, as_of: str, keras: str, *rest: Any) -> Place:
    """Checked once, and shared by all the observations there."""
    version_key(tensorflow), version_key(keras or "0")
    if as_of not in ("", TODAY):
        date.fromisoformat(as_of)
    if device not in DEVICES:
        raise ValueError(device)
    return Place(tensorflow, device, as_of, keras, *rest)


def from_variant(variant: str) -> Record:
    """The keys that schema 1 kept as one text of flags. It kept secrets too, and this does not."""
    record: Record = {"pins": [], "settings": []}
    words = shlex.split(variant)
    for flag, value in zip(words[::2], words[1::2], strict=True):
        if flag == "--with":
            record["pins"].append(value)
        elif flag == "--deps":
            record["as_of"] = value
        else:
            name, equals, content = value.partition("=")
            record["settings"] += [flag, name + equals + shown_value(name, content)]
    return record


def read_environment(record: Record) -> Environment:
    return Environment(
        python=_text(record["python"]),
        platform=_text(record["platform"]),
        lock=_text(record["lock"]),
        packages={name: _text(value) for name, value in record["packages"].items()},
        gpu=_text(record.get("gpu", "")),
    )


class Decoder:
    """Turns records into observations, remembering the records that later ones refer to.

    A record that cannot be understood raises ValueError, KeyError, TypeError or AttributeError.
    """

    def __init__(self, stored_environment: Callable[[str], Environment], published: bool) -> None:
        self.texts: dict[str, str] = {}
        self._environments: dict[str, Environment] = {}
        self._stored_environment = stored_environment
        self._published = published
        self._header: Record | None = None

    def start_file(self) -> None:
        """A file with a damaged header must not pass as more of the previous one."""
        self._header = None

    def decode(self, record: Record) -> Observation | None:
        if "case" in record:
            if self._header is None:
                raise ValueError(record)
            return self._observation(self._header | record)
        if "text" in record:
            self.texts[record["text"]] = _text(record["body"])
        elif "schema" in record:
            if record["schema"] not in (1, FORMAT):
                raise NewerFormat(record["schema"])
            self._header = record
        else:
            self._environments[record["id"]] = read_environment(record)
        return None

    def _observation(self, record: Record) -> Observation:
        if "variant" in record:
            record |= from_variant(record["variant"])
        get = record.get
        if get("backend", "venv") not in _BACKENDS:
            raise ValueError(record)
        name = get("environment", "")
        if name and name not in self._environments:
            self._environments[name] = self._stored_environment(name)
        return Observation(
            repro=_text(get("repro", "")) or None,
            case=_text(record["case"]),
            place=read_place(record),
            backend=get("backend", "venv"),
            settings=tuple(map(_text, record["settings"])) if "settings" in record else (),
            result=self._result(record),
            others=tuple(map(self._result, record["others"])) if "others" in record else (),
            conflict=get("conflict", False),
            script=_text(get("script", "")),
            setup=get("setup", ""),
            key=get("key", ""),
            environment=self._environments.get(name),
            mode="forked" if get("mode") == "forked" else "fresh",
            network="host" if get("network") == "host" else "loopback",
            time=_text(get("time", "")),
            seconds=float(get("seconds", 0.0)),
            published=self._published,
        )

    def _result(self, record: Record) -> Result:
        get = record.get
        if record["outcome"] not in _OUTCOMES:
            raise ValueError(record)
        if record["outcome"] == "ok" and _DETAILS.isdisjoint(record):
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
