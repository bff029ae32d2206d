"""The known messages about an install: the written ones, and the errors of pairs that failed."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tfrepro.installs.companions import Companions, Pair
from tfrepro.model import logs
from tfrepro.util import decoding
from tfrepro.util.errors import BadInput

DOCTOR = "tfrepro doctor --installed python"
ABOUT_TENSORFLOW = r"[Tt]ensor[Ff]low|[Kk]eras|\b(?:tf|TF)\b|\[Op:\w|\[\[(?:\{\{)?[Nn]ode\b"
_FILES = ("messages.toml", "mismatches.toml", "packages.toml", "notices.toml")
_LIBRARY_FRAME = re.compile(r'File "[^"]*?(?:-packages/|<site>/)(\w+)[^"]*"|File "[^"<]*"')
_PATH = r" ?(?<!\S)\S*/\S*/"
_NUMBER = re.compile(r"(?<![A-Za-z_\d])\d+")
_STORED_MESSAGE = r'"message":("[^"\\]*(?:\\.[^"\\]*)*")'
_SHORTEST = 20


@dataclass(frozen=True, kw_only=True)
class Message:
    name: str
    pattern: str
    says: str
    sources: Sequence[str] = ()
    command: str = DOCTOR
    notes: Sequence[str] = ()
    about_tensorflow: bool = False
    """Other programs print it too, so a longer text must also name TensorFlow or Keras."""
    harmless: bool = False
    certain: bool = False
    tailor: str = ""
    """`wheels` or `cuda`: the data that gives a better command for the reader's release."""
    package: str = ""
    """The companion whose working version is the fix."""

    def is_in(self, line: str) -> bool:
        """`line` is a whole text, with single spaces for all white space."""
        if not re.search(self.pattern, line):
            return False
        return not self.about_tensorflow or len(line) < 200 or is_about_tensorflow(line)


def is_about_tensorflow(text: str) -> bool:
    return bool(re.search(ABOUT_TENSORFLOW, text))


def _read(path: Path) -> list[Message]:
    try:
        return [Message(name=name, **keys) for name, keys in decoding.read_toml(path).items()]
    except (ValueError, TypeError) as error:
        raise BadInput(f"{path} is wrong: {error}", "See docs/installs.md.") from None


def load(folder: Path) -> list[Message]:
    """Those of the files, and one for each companion of TensorFlow's own that is not installed."""
    written = [message for name in _FILES for message in _read(folder / name)]
    return written + [
        Message(
            name=f"no-{name}",
            # Python 2 has no quotes, and names the module from its first missing part on.
            pattern=rf"No module named '?{companion.module}(?:'|$| )"
            rf"|ImportError: No module named {companion.module}\.",
            says=f"The Python that runs your code has no {name}. If you did install it, pip "
            "belongs to another Python. Its version has to fit your TensorFlow.",
            package=name,
        )
        for name, companion in Companions(folder).listed.items()
        if is_about_tensorflow(name)
    ]


def mistakes(folder: Path) -> list[Message]:
    """The errors that are not the install's, and that no repro has."""
    return [one for path in sorted(folder.glob("mistakes/*.toml")) for one in _read(path)]


@dataclass(frozen=True)
class Symptom:
    """The error of a pair that failed."""

    pair: Pair
    words: str
    """Its first sentence, with 0 for every number and without its paths."""
    raised_in: str
    """The top-level module of the last frame. Empty if that was the script's own."""

    @property
    def pattern(self) -> str:
        return _NUMBER.sub(r"\\d+", re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", self.words))


def symptoms(pairs: Iterable[Pair]) -> Iterator[Symptom]:
    """A companion may bring a NumPy or protobuf that fails by itself. The error is then theirs."""
    failed = [pair for pair in pairs if not pair.works]
    misfits = {(pair.tensorflow, pair.package, pair.version) for pair in failed}
    for pair in failed:
        raised_in = ["", *_LIBRARY_FRAME.findall(pair.result.log)][-1]
        to_blame = pair
        for name in () if raised_in == pair.package.replace("-", "_") else ("numpy", "protobuf"):
            if (pair.tensorflow, name, version := pair.installed.get(name, "")) in misfits:
                to_blame = replace(pair, package=name, version=version)
        if words := _first_words(pair.result.message):
            yield Symptom(to_blame, words, raised_in)


def symptoms_in(line: str, companions: Companions) -> list[Symptom]:
    """Reading every pair is slow, so their files are first searched for the messages alone."""
    line = _NUMBER.sub("0", line)
    if not any(words and words in line for words in _stored_words(companions.store.folder)):
        return []
    return [symptom for symptom in symptoms(companions.attempts) if symptom.words in line]


def _stored_words(folder: Path) -> set[str]:
    texts = (path.read_text("utf-8", "replace") for path in folder.rglob("*.jsonl"))
    found = (message for text in texts for message in re.findall(_STORED_MESSAGE, text))
    return {_first_words(json.loads(message)) for message in found}


@cache
def _first_words(message: str) -> str:
    if "undefined symbol: _ZN" in message:
        return "undefined symbol: _ZN"
    cause = re.split(_PATH, logs.core(message))[0].rstrip(" .:")
    return _NUMBER.sub("0", cause[:120]) if len(cause) >= _SHORTEST else ""
