"""Judges runs against what the reporter said happens. Where they do not decide, it says why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from tfrepro.bisect import printed
from tfrepro.bisect.behaviour import ending
from tfrepro.model import logs
from tfrepro.model.observations import Observation, Result
from tfrepro.model.places import minor_of
from tfrepro.model.verdicts import is_accident
from tfrepro.run.workers import is_cut
from tfrepro.triage import outputs
from tfrepro.triage.assembly import outline
from tfrepro.triage.reading import Reading

State = Literal["seen", "absent", "unclear", "not-run", "not-applicable"]
Kind = Literal["error", "crash", "hang", "assertion", "output", "silence", "unquoted error"]

_OWN_FRAME = re.compile(r'File "\./[^"/\n]+", line (\d+),? in (\S+)')
# These show that the script is incomplete, unless the report quotes them.
_SLIPS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "SyntaxError")
_LACKS_OF_THE_REPORT = re.compile(
    r"the (?:script|notebook) (?!needs a GPU)(?:needs|ran no|waits|is part)|the module "
    r"|nothing in the script|an optional package|Python \S+ cannot parse"
)
_NO_FILE = re.compile(r"(?i)no such file|file not found|no file or directory|unable to open file")
_VARIES = re.compile(r"(?i)random|shuffle|\.fit\(|Dense|Conv\dD|Embedding|LSTM|GRU|\btime")
_WORDS_IN_A_ROW = 6
_ILLEGAL_INSTRUCTION = 4  # a processor without AVX cannot import TensorFlow


@dataclass(frozen=True)
class Sight:
    """Whether one run shows the reported behaviour."""

    run: Observation
    state: State
    kind: Kind | None = None
    why: str = ""
    """What keeps the run from deciding."""
    lines: Sequence[str] = ()
    """The printed lines that show it."""

    @property
    def keras(self) -> str:
        return (self.run.environment and self.run.environment.keras) or ""

    @property
    def python(self) -> str:
        return minor_of(self.run.environment.python) if self.run.environment else ""

    @property
    def is_quoted(self) -> bool:
        """Whether it would be known for the reported behaviour on any install."""
        return self.state == "seen" and self.kind in ("error", "crash", "hang", "output")


class Judge:
    def __init__(self, reading: Reading, script: str) -> None:
        self.complaint, self.script = reading.complaint, script
        self._is_whole = not reading.doubts(script)
        self._said = f" {' '.join(_words(reading.complaint.text))} "

    def look(self, run: Observation) -> Sight:
        """Compare a run with the report."""
        result, said = run.result, self.complaint
        if not result.measured:
            lacking = run.environment and _LACKS_OF_THE_REPORT.match(result.message)
            return Sight(run, "unclear" if lacking else "not-run", why=_reason(result))
        if result.outcome == "timeout" and said.hangs:
            return Sight(run, "seen", "hang")
        if result.outcome == "exception" and self._is_quoted(result):
            if said.dies:  # it may be what the reporter gets elsewhere, and would like to get
                return Sight(run, "unclear", why="the report gives a crash, and also this error")
            return Sight(run, "seen", "error")
        if is_accident(result) or result.signal == _ILLEGAL_INSTRUCTION:
            return Sight(run, "not-run", why=f"the script was stopped: {_quoted(result)}")
        if result.outcome == "signal":
            is_meant = said.dies or (said.fails and not said.error)
            return Sight(run, "seen", "crash") if is_meant else self._otherwise(run)
        if result.outcome == "exception":
            return self._raised(run)
        return self._ended(run)

    def _is_quoted(self, result: Result) -> bool:
        """Whether the report has the error's words, in a traceback or anywhere else."""
        said, length = self.complaint, min(len(_words(logs.core(result.message))), _WORDS_IN_A_ROW)
        if length and self._shares_words(result, length):
            return length >= 3 or f"{result.type}" in said.text
        same_type = said.error is not None and said.error.type == result.type
        return same_type and self._error_is_in(result.message)

    def _shares_words(self, result: Result, count: int) -> bool:
        """Whether the report has so many words in a row of the error's innermost cause."""
        words = _words(logs.core(result.message))[:60]
        rows = (" ".join(words[at : at + count]) for at in range(len(words) - count + 1))
        return any(f" {row} " in self._said for row in rows)

    def _error_is_in(self, text: str) -> bool:
        """Whether the text has the report's error, of which a reporter may quote only a part."""
        error = self.complaint.error
        quoted = _words(logs.core(error.message))[: 2 * _WORDS_IN_A_ROW] if error else []
        return len(quoted) >= 3 and " ".join(quoted) in " ".join(_words(text))

    def _raised(self, run: Observation) -> Sight:
        """An exception whose words are not in the report."""
        result, said = run.result, self.complaint
        has_words = bool(said.error and _words(logs.core(said.error.message)))
        if _NO_FILE.search(result.message):
            return Sight(run, "unclear", why=f"the script lacks a file: {_quoted(result)}")
        is_named = re.search(rf"\b{result.type}\b", said.text) and result.type not in _SLIPS
        if is_named and self._is_whole and not (has_words or said.dies):
            return Sight(run, "seen", "assertion" if own_check(result) else "unquoted error")
        if obstacle := _obstacle(run):
            return obstacle
        if own_check(result) and not has_words and not said.dies:
            return Sight(run, "seen", "assertion")
        at_the_end = (_position(result) or [0])[0] >= outline(self.script).last_statement > 0
        if said.dies:
            is_plain = at_the_end and not (said.error and said.error.type)
            return Sight(run, "absent") if is_plain else self._otherwise(run)
        names_another = said.error or re.search(r"[a-z](?:Error|Exception)\b", said.text)
        is_meant = self._is_whole and (at_the_end or self._shares_words(result, 3))
        quotes_output = self._printed(run).comparable(said.outputs)
        if said.fails and not names_another and not quotes_output and is_meant:
            return Sight(run, "seen", "unquoted error")
        return self._otherwise(run)

    def _otherwise(self, run: Observation) -> Sight:
        why = f"the script ends with {_quoted(run.result)}, which the report does not describe"
        return Sight(run, "unclear", why=why)

    def _printed(self, run: Observation) -> outputs.Printed:
        return outputs.Printed(self.script, printed.lines(run, self.script), is_cut(run.result.log))

    def _ended(self, run: Observation) -> Sight:
        """A run that raised nothing, so that only what it printed can show the behaviour."""
        said, script = self.complaint, outline(self.script)
        lines = printed.lines(run, self.script)
        if self._error_is_in(" ".join(lines)):  # the script caught it, and printed it
            return Sight(run, "seen", "output", lines=[*filter(self._error_is_in, lines)] or lines)
        shown = self._printed(run)
        agreement = shown.agreement(said.outputs, said.expected)
        is_error = bool(said.error or said.dies)
        if agreement.lines:
            # What a script prints before it fails is not what its reporter complains of.
            if not is_error or (said.error and f"{said.error.type}:" in " ".join(agreement.lines)):
                return Sight(run, "seen", "output", lines=agreement.lines)
            return Sight(run, "unclear", why="the script prints as reported, and raises nothing")
        if run.result.outcome != "ok":
            return self._otherwise(run)
        if script.only_defines:
            return Sight(run, "unclear", why="the script only defines things, and calls none")
        quotes_output = shown.comparable(said.outputs)
        if said.error_is_incidental and not said.dies:
            why = "the script raises nothing, and the quoted error may not be the complaint: add "
            return Sight(run, "unclear", why=f"{why}an assertion of what should happen")
        if is_error or said.hangs or (said.fails and script.asserts and not quotes_output):
            if not script.catches:
                return Sight(run, "absent")
            return Sight(
                run, "unclear", why="the script catches errors, and prints no reported one"
            )
        if agreement.contradicted and not _VARIES.search(self.script):
            return Sight(run, "absent")
        if quotes_output:
            return Sight(run, "unclear", why="what the script prints is not what the report shows")
        is_missed = said.should_raise and said.does_not_raise and not said.fails
        if is_missed and not (script.catches or script.asserts):
            return Sight(run, "seen", "silence")
        return Sight(
            run,
            "unclear",
            why="the script runs to its end, and the report gives no output or error to compare "
            "with: add what it prints and what it should print, or an assertion",
        )

    def compare(self, seen: Sight, run: Observation) -> Sight:
        """Compare a run with another that shows the behaviour, which says more than the report."""
        sight, old, new = self.look(run), seen.run.result, run.result
        same, gone = replace(seen, run=run), Sight(run, "absent")
        differs = Sight(run, "unclear", why=f"the script now ends with {_quoted(new)}")
        if not new.measured or sight.state == "not-run":
            return sight
        if sight.is_quoted and sight.kind == seen.kind:
            return sight
        if new.outcome == "exception" and old.outcome == "exception" and _alike(old, new):
            return same
        if obstacle := _obstacle(run):
            return obstacle
        if seen.kind == "crash" and new.outcome == "signal":
            return same
        if seen.kind in ("output", "silence"):
            if new.outcome == "exception":
                return gone if self.complaint.should_raise else differs
            if new.outcome != "ok" and new.outcome != old.outcome:
                return differs
            changed = seen.kind == "output" and self._printed(run).changed_from(seen.lines)
            if changed is None:
                return Sight(run, "unclear", why="the script now prints something else")
            return gone if changed else same
        if new.outcome == "ok":
            return gone
        if new.outcome != "exception" or own_check(new):
            return differs
        before, after = _position(old), _position(new)
        if seen.kind in ("crash", "hang"):  # the same call now raises, or is passed
            return gone if after[:1] >= before[:1] else differs
        return gone if before and after > before and after[: len(before)] != before else differs

    def is_rounding(self, sight: Sight) -> bool:
        if sight.kind == "output":
            return outputs.is_rounding(self.script, sight.lines, self.complaint.expected)
        message = sight.run.result.message
        compares = sight.run.result.type == "AssertionError" and "relative difference" in message
        return compares and outputs.is_rounding(self.script, [message], ())


def _obstacle(run: Observation) -> Sight | None:
    """A failure that keeps the script from getting to what was reported."""
    if lacked := logs.missing_api(run.result):
        return Sight(run, "not-applicable", why=f"the script uses what is not there: {lacked}")
    if run.result.type in _SLIPS:
        return Sight(
            run, "unclear", why=f"the script lacks a name or a module: {_quoted(run.result)}"
        )
    return None


def _quoted(result: Result) -> str:
    return "`" + ending(result).replace("`", "'") + "`"


def _reason(result: Result) -> str:
    """The remedy of a script that lacks something names flags of `run`, and is no help here."""
    return result.message.partition("\n")[0]


def _words(text: str) -> list[str]:
    """A message without all that may differ between two runs: numbers, paths, tags and names."""
    return re.findall(r"[a-z]{2,}", re.sub(r"\{\{[^{}]*\}\}|0x\w+|(?<!\w)/\S+", " ", text.lower()))


def _alike(a: Result, b: Result) -> bool:
    """Whether two exceptions are one failure, though a release may have reworded it."""
    if own_check(a) or own_check(b):
        return a.type == b.type and _position(a) == _position(b)
    first, second = (_words(logs.core(result.message))[:60] for result in (a, b))
    return a.type == b.type and SequenceMatcher(None, first, second).ratio() >= 0.8


def own_check(result: Result) -> str:
    """The script's own `assert` or `raise` that ended it. One inside a library is not."""
    traceback = result.log.rpartition("Traceback (most recent call last)")[2]
    frames = re.findall(rf"{_OWN_FRAME.pattern}\n(.*)", traceback)
    line = frames[-1][2].strip() if frames and result.outcome == "exception" else ""
    return line if re.search(r"^raise\b|(?<![a-z])assert", line) else ""


def _position(result: Result) -> list[int]:
    """The lines of the script at which it stopped, outermost first."""
    if result.outcome == "exception":
        traceback = result.log.rpartition("Traceback (most recent call last)")[2]
        traceback = traceback.partition(f"{result.type}: ")[0]  # a message may quote a stack too
        return [int(line) for line, _ in _OWN_FRAME.findall(traceback)]
    stack = result.log.rpartition("Fatal Python error")[2]
    return [int(line) for line, _ in reversed(_OWN_FRAME.findall(stack))]
