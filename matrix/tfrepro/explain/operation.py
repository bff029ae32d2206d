"""Answers a pasted error for the reader's install. It needs no TensorFlow and no network."""

import contextlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfrepro.explain import matching
from tfrepro.explain.index import Knowledge
from tfrepro.explain.matching import Hit, Paste
from tfrepro.model.places import version_key
from tfrepro.results.advice import ANYONE, Advice, Reader, advise
from tfrepro.results.facts import Facts
from tfrepro.results.suite import Suite
from tfrepro.util import pastes
from tfrepro.util.errors import BadInput

if TYPE_CHECKING:
    from tfrepro.installs.diagnoses import Diagnosis
    from tfrepro.names.replacements import NameAnswer

_FIRST_WITH_KERAS_APART = "2.6.0"
_ABOUT_A_NAME = r"attribute|import name|No module|keyword argument|not available with"
_MOST_SIMILAR = 3
_LEAST_SHARED_WORDS = 3
_LEAST_SHARE = 0.7
_COMMON_WORDS = frozenset(
    re.findall(r"\w+", "the and for not has with that this when from was but are error object")
) | {"none", "cannot", "tensorflow", "keras", "attribute", "module", "fails"}


@dataclass(frozen=True)
class Found:
    match: Hit
    advice: Advice


@dataclass(frozen=True)
class Explanation:
    reader: Reader
    found: list[Found]
    """Best first."""
    names: list["NameAnswer"]
    """What the index says of each name that the text reports as missing."""
    remedies: list[list[str]]
    """For each of those names, why it is missing and what to do."""
    install: "Diagnosis | None"
    """What is wrong with the install itself, or which notices in the log are harmless."""
    similar: dict[str, str]
    """Where nothing was found, the titles of the repros that have nearly the error's words."""
    foreign: bool
    """Whether the traceback has no frame of TensorFlow or Keras."""

    @property
    def answered(self) -> bool:
        return bool(self.found or self.names or (self.install and self.install.answers))


def explain(
    suite: Suite | Knowledge, raw: str, given: Reader = ANYONE, results: Path | None = None
) -> Explanation:
    """A caller with many texts gives one `Knowledge` for them all, in place of its suite."""
    known = suite if isinstance(suite, Knowledge) else Knowledge(suite, results)
    paste = Paste(pastes.unwrap(raw))
    reader = reader_of(known, paste.text, given)
    found = _search(known, paste, reader)
    if found and not _may_be_the_install(known.facts(found[0].match.repro), found[0].match):
        install = None
    else:
        from tfrepro.installs import explaining

        install = explaining.answer(known.suite, paste.text, reader.tensorflow)
        if found and (error := explaining.without_warnings(paste.text)) != paste.text:
            within = {item.match.repro for item in _search(known, Paste(error), reader)}
            found = [item for item in found if item.match.repro in within]
    names, remedies = [], []
    # A name that a library misses is a sign of the install, and nothing for the reader to change.
    unexplained = not install or install.harmless
    if unexplained and re.search(_ABOUT_A_NAME, paste.text):
        from tfrepro.installs.facts import Facts as Installs
        from tfrepro.names import causes, questions

        among = Installs(known.suite).releases_shown(paste.text)
        theirs = (reader.tensorflow, reader.keras, among)
        names = questions.missing_names(known.suite, paste.text, *theirs)
        remedies = [list(causes.lines(name, paste.text, known.working())) for name in names]
    if unexplained and not names and all(item.match.doubt == "warning" for item in found):
        from tfrepro.installs import explaining

        install = explaining.mistake(known.suite, paste.text) or install
    explained = Explanation(reader, found, names, remedies, install, {}, paste.foreign)
    if explained.answered or paste.foreign:
        return explained
    # Another release, or a wrapper, may raise a known message as another type of exception.
    paste.names_an_exception = False
    if found := [item for item in _search(known, paste, reader) if item.match.doubt != "warning"]:
        unsure = [replace(item, match=item.match._replace(doubt="wording")) for item in found]
        return replace(explained, found=unsure)
    return replace(explained, similar=_similar(known.titles(), paste.text))


def _search(known: Knowledge, paste: Paste, reader: Reader) -> list[Found]:
    found = [
        Found(hit, advise(known.facts(hit.repro), reader, hit.symptom))
        for hit in matching.search(known.rules(paste.squeezed), paste)
    ]
    # Of equally sure matches, prefer those that this install really has.
    return sorted(found, key=lambda item: (not item.match.certain, not item.advice.seen))


def _may_be_the_install(facts: Facts, hit: Hit) -> bool:
    """Not where the code is at fault for certain, or the message is that of a user's mistake."""
    settled = hit.certain or facts.kind == "user-error"
    return not settled or bool(facts.forced(facts.triggers))


def reader_of(known: Knowledge, text: str, given: Reader) -> Reader:
    """The versions of an interpreter; or those given, with the rest taken from the text."""
    if given.installed:
        from tfrepro.envs import installed

        theirs = installed.inspect(given.installed)
        own = _keras_of(known.suite, [theirs.keras] if theirs.keras else [], theirs.tensorflow)
        return replace(given, tensorflow=theirs.tensorflow, keras=own)
    if not re.search(r"[23]\.\d", text):  # the patterns for versions are slow to compile
        return given
    from tfrepro.explain import versions

    said, minors = versions.named(text), known.minors
    releases = [minors[name][-1] if name in minors else name for name in said.tensorflow]
    listed = (v for v in releases if any(v in patches for patches in minors.values()))
    named = next(listed, releases[0] if releases else None)
    tensorflow = given.tensorflow or named
    # The text's Keras belongs to the text's TensorFlow, and not to another that was asked for.
    fits = named in (None, tensorflow)
    keras = given.keras or (_keras_of(known.suite, said.keras, tensorflow) if fits else None)
    return replace(given, tensorflow=tensorflow, keras=keras, worked=tuple(said.worked))


def _keras_of(suite: Suite, named: list[str], tensorflow: str | None) -> str | None:
    if tensorflow and version_key(tensorflow) < version_key(_FIRST_WITH_KERAS_APART):
        return None  # `tf.keras` is then inside TensorFlow, whatever else is installed
    for name in named:
        if name.count(".") > 1:
            return name
        if name.startswith("3."):  # of Keras 2, TensorFlow itself chooses the patch
            with contextlib.suppress(BadInput):
                return suite.one_keras(name)
    return None


def _similar(titles: dict[str, str], text: str) -> dict[str, str]:
    """A title is similar only if the error has most of its words."""
    from tfrepro.model import logs

    raised = logs.first_failure(text)
    asked = _words(logs.core(raised.message) if raised else text[:2000])
    shares = {
        name: len(shared) / len(words)
        for name, title in titles.items()
        if len(shared := asked & (words := _words(title))) >= _LEAST_SHARED_WORDS
    }
    close = sorted((n for n in shares if shares[n] >= _LEAST_SHARE), key=lambda n: -shares[n])
    return {name: titles[name] for name in close[:_MOST_SIMILAR]}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z_]{3,}", text.lower())) - _COMMON_WORDS
