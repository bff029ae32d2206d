"""Judges runs against what the reporter said happens. Where they do not decide, it says why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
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
from tfrepro.triage.signs import Signs
from tfrepro.triage.tracebacks import is_pointed_at, own_check, position, words

State = Literal["seen", "absent", "unclear", "not-run", "not-applicable"]
PrintedKind = Literal[
    "output", "caught error", "alarm", "value", "disagreement", "random output", "silence"
]
Kind = Literal["error", "crash", "hang", "assertion", "warning", "unquoted error"] | PrintedKind

# These show that the script is incomplete, unless the report quotes them.
_SLIPS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "SyntaxError")
_LACKS_OF_THE_REPORT = re.compile(
    r"the (?:script|notebook) (?!needs a GPU)(?:needs|ran no|waits|is part)|the module "
    r"|nothing in the script|an optional package|Python \S+ cannot parse"
)
_NO_FILE = re.compile(r"(?i)no such file|file not found|no file or directory|unable to open file")
VARIES = re.compile(r"(?i)random|shuffle|\.fit\(|Dense|Conv\dD|Embedding|LSTM|GRU|\btime")
_NOT_A_NUMBER = re.compile(r"(?i)\b(?:shapes?|rank|dtypes?|nans?|inf|none|true|false)\b")
_UNSAFE = re.compile(r"(?i)crash|overflow|\bfpe\b|null ?p|out.of.bounds|corrupt|use.after")
_OF_THE_SET_UP = re.compile(r"environ|getenv|(?i:version)|\bsys\.|_devices\(|gpu|\.exists\(")
_LOGGED = re.compile(
    r"(?m)(?:\w*Warning: |^WARNING:|\b[IWE](?:\d{4} [^\]\n]{0,80})? \S+:\d+\] )(.+)"
)
_NO_KERNEL = "Could not find device for node"
_WORDS_IN_A_ROW = 6
ANOTHER_OUTPUT = "what the script prints is not what the report shows"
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
        return self.kind in ("error", "crash", "hang", "warning", "output", "caught error")


class Judge:
    def __init__(self, reading: Reading, script: str) -> None:
        self.complaint, self.script = reading.complaint, script
        self.title, self._essential = reading.title, reading.setup.essential
        self.has_a_paste = bool(outputs.Printed(script, []).comparable(self.complaint.outputs[:1]))
        self._is_whole = not reading.doubts(script)
        self._said = _spaced(reading.complaint.text)

    def look(self, run: Observation) -> Sight:
        """Compare a run with the report."""
        result, said = run.result, self.complaint
        if not result.measured:
            is_a_gap = run.environment and _LACKS_OF_THE_REPORT.match(result.message)
            return Sight(run, "unclear" if is_a_gap else "not-run", why=_reason(result))
        if result.outcome == "timeout" and said.hangs:
            return Sight(run, "seen", "hang")
        if result.outcome == "exception" and self.is_the_wished_error(result):
            return Sight(run, "absent")
        if result.outcome == "exception" and self._is_quoted(result):
            if said.dies:  # it may be what the reporter gets elsewhere, and would like to get
                return Sight(run, "unclear", why="the report gives a crash, and also this error")
            return Sight(run, "seen", "error")
        if is_accident(result) or result.signal == _ILLEGAL_INSTRUCTION:
            return Sight(run, "not-run", why=f"the script was stopped: {ending_of(result)}")
        if result.outcome == "signal":
            is_meant = said.dies or (said.fails and not said.error) or _UNSAFE.search(self.title)
            return Sight(run, "seen", "crash") if is_meant else self._otherwise(run)
        if result.outcome == "exception":
            return self._raised(run)
        return self._ended(run)

    def _is_quoted(self, result: Result) -> bool:
        """Whether the report has the error's words, in a traceback or anywhere else."""
        cause = logs.core(result.message)
        said, length = self.complaint, min(len(words(cause)), _WORDS_IN_A_ROW)
        if length and self._shares_words(cause, length):
            return length >= 3 or f"{result.type}" in said.text
        # It may be quoted in part, and the sentence may go on.
        starts = map(words, re.findall(rf"\b{result.type}: (.+?)(?=, wh|, but|$)", said.text, re.M))
        if any(len(start) > 1 and start == words(cause)[: len(start)] for start in starts):
            return True
        same_type = said.error is not None and said.error.type == result.type
        return same_type and self._error_is_in(result.message)

    def is_the_wished_error(self, result: Result) -> bool:
        """Whether the report quotes one error, asks for another, and this is the other."""
        said = self.complaint
        if not said.error or said.error.type in ("", result.type) or said.dies:
            return False
        wished = [text for text in said.expected if f"{result.type}: " in text]
        return self._shares_words(logs.core(result.message), _WORDS_IN_A_ROW, " ".join(wished))

    def _shares_words(self, text: str, count: int, other: str | None = None) -> bool:
        """Whether the report, or `other`, has so many words in a row of the text."""
        start, said = words(text)[:60], self._said if other is None else _spaced(other)
        rows = (" ".join(start[at : at + count]) for at in range(len(start) - count + 1))
        return any(f" {row} " in said for row in rows)

    def _error_is_in(self, text: str) -> bool:
        """Whether the text has the report's error, of which a reporter may quote only a part."""
        error = self.complaint.error
        quoted = words(logs.core(error.message))[: 2 * _WORDS_IN_A_ROW] if error else []
        return len(quoted) >= 3 and " ".join(quoted) in " ".join(words(text))

    def _raised(self, run: Observation) -> Sight:
        """An exception whose words are not in the report."""
        result, said = run.result, self.complaint
        has_words = bool(said.error and words(logs.core(said.error.message)))
        if _NO_FILE.search(result.message):
            return Sight(run, "unclear", why=f"the script lacks a file: {ending_of(result)}")
        is_named = re.search(rf"\b{result.type}\b", said.text) and result.type not in _SLIPS
        if is_named and self._is_whole and not (has_words or said.dies):
            return Sight(run, "seen", "assertion" if own_check(result) else "unquoted error")
        if hindered := obstacle(run):
            return hindered
        if _OF_THE_SET_UP.search(own_check(result)):
            return Sight(run, "unclear", why=f"the script asks for a set-up: `{own_check(result)}`")
        if own_check(result) and not has_words and not said.dies:
            return Sight(run, "seen", "assertion")
        at_the_end = (position(result) or [0])[0] >= outline(self.script).last_statement > 0
        if said.dies and _NO_KERNEL in result.message:
            return Sight(run, "not-run", why=f"this device cannot run the op: {ending_of(result)}")
        if said.dies:
            is_plain = at_the_end and not (said.error and said.error.type)
            return Sight(run, "absent") if is_plain else self._otherwise(run)
        names_another = said.error or re.search(r"[a-z](?:Error|Exception)\b", said.text)
        is_meant = (
            at_the_end
            or self._shares_words(logs.core(result.message), 3)
            or is_pointed_at(result, self.title)
        )
        is_meant &= said.is_about_an_error or not self.output(run)[0].comparable(said.outputs)
        if said.fails and not names_another and self._is_whole and is_meant:
            return Sight(run, "seen", "unquoted error")
        return self._by_its_output(run) or self._otherwise(run)

    def _otherwise(self, run: Observation) -> Sight:
        why = f"the script ends with {ending_of(run.result)}, which the report does not describe"
        return Sight(run, "unclear", why=why)

    def output(self, run: Observation) -> tuple[outputs.Printed, Signs]:
        lines = printed.lines(run, self.script)
        shown = outputs.Printed(self.script, lines, is_cut(run.result.log))
        return shown, Signs(self.script, lines, shown)

    def signs_in(self, run: Observation) -> dict[PrintedKind, Sequence[str]]:
        """The lines that show the behaviour, for each way of showing it. The surest is first."""
        said, (shown, signs) = self.complaint, self.output(run)
        lines = printed.lines(run, self.script)
        quoted = shown.agreement(said.outputs, said.expected).lines
        if said.wrong_values and not (
            self.has_a_paste or any(map(signs.holding, said.wrong_values))
        ):
            quoted = ()  # they are the right values, which a report gives too
        found: dict[PrintedKind, Sequence[str]] = {}
        # What a script prints before it fails is not what its reporter complains of.
        if not (said.is_about_an_error and (said.error or said.dies)) or (
            said.error and f"{said.error.type}:" in " ".join(quoted)
        ):
            found["output"] = quoted
        if self._error_is_in(" ".join(lines)) and not said.misses_an_error:
            found["caught error"] = [*filter(self._error_is_in, lines)] or lines
        if said.dies or lacking(self._essential, run):
            return found
        found["alarm"] = signs.alarms() + [n for n in lines if n.startswith("FAILED (failures")]
        caught = [line for line in signs.errors if self._is_meant(line)]
        if said.misses_an_error:  # it is not enough that the other side raises its error
            found["silence"] = caught if signs.successes else ()
        elif signs.successes or len(caught) < 2 or not re.search("succe|works", self.title):
            found["caught error"] = found.get("caught error") or caught
        if not said.is_about_an_error:
            held = [signs.holding(value, references=False) for value in said.wrong_values]
            if 2 * sum(map(bool, held)) > len(held):
                found["value"] = [line for line in signs.results if any(line in h for h in held)]
            if VARIES.search(self.script) and _NOT_A_NUMBER.search(self.title):
                pasted = outputs.Printed(self.script, said.outputs[0])
                if signs.equals(Signs(self.script, said.outputs[0], pasted), numbers=False):
                    found["random output"] = signs.results
        if not said.is_about_an_error or (said.is_about_a_value and not said.error):
            found["disagreement"] = signs.disagreements(unlabelled=said.is_about_a_value)
        return found

    def _is_meant(self, caught: str) -> bool:
        """Whether an error that the script caught and printed is the one that is reported."""
        said = self.complaint
        types, named = (set(re.findall(r"\w+Error\b", text)) for text in (caught, said.text))
        if self._shares_words(caught, _WORDS_IN_A_ROW):
            return True
        if types & {*_SLIPS} or (said.error and words(said.error.message)):
            return bool(types & named) and len(words(caught)) < _WORDS_IN_A_ROW
        return said.fails and (bool(types & named) or not (types and named))

    def _by_its_output(self, run: Observation) -> Sight | None:
        found = self.signs_in(run).items()
        return next((Sight(run, "seen", kind, lines=lines) for kind, lines in found if lines), None)

    def warnings(self, run: Observation, count: int) -> list[str]:
        """Those that the title quotes. Any report's log has others, which it is not about."""
        logged = dict.fromkeys(_LOGGED.findall(run.result.log))
        return [line for line in logged if self._shares_words(line, count, self.title)]

    def _ended(self, run: Observation) -> Sight:
        """A run that raised nothing, so that only what it printed can show the behaviour."""
        if sight := self._by_its_output(run):
            return sight
        if run.result.outcome != "ok":
            return self._otherwise(run)
        if not self.complaint.dies and (logged := self.warnings(run, _WORDS_IN_A_ROW - 1)):
            return Sight(run, "seen", "warning", lines=logged[:1])
        said, script, (shown, signs) = self.complaint, outline(self.script), self.output(run)
        agreement = shown.agreement(said.outputs, said.expected)
        quotes_output = shown.comparable(said.outputs)
        is_missed = self._is_whole and said.should_raise and (said.does_not_raise or not said.fails)
        is_missed &= not said.is_about_an_error
        may_be_an_aside = said.does_not_raise or not said.is_about_an_error
        why = (
            "the script runs to its end, and prints nothing that can be compared with the "
            "report: add what it prints and what it should print, or an assertion"
        )
        if script.only_defines:
            why = "the script only defines things"
        elif said.dies:
            return Sight(run, "absent")
        elif signs.errors:
            why = "the script catches an error, which the report does not describe"
        elif is_missed and not (script.asserts or lacking(self._essential, run)):
            return Sight(run, "seen", "silence")
        elif agreement.lines:
            why = "the script prints as reported, and raises nothing"
        elif said.error and not script.asserts and may_be_an_aside:
            why = "the script raises nothing, and the quoted error may not be the complaint: add "
            why += "an assertion of what should happen"
        elif said.error or said.hangs or (said.fails and script.asserts and not quotes_output):
            if not script.catches:
                return Sight(run, "absent")
            why = "the script catches errors, and prints no reported one"
        elif agreement.contradicted and not VARIES.search(self.script):
            return Sight(run, "absent")
        elif said.is_about_an_error:
            why = "the script raises nothing, and the report quotes no error: add its traceback"
        elif quotes_output or said.wrong_values:
            why = ANOTHER_OUTPUT
        return Sight(run, "unclear", why=why)

    def is_rounding(self, sight: Sight) -> bool:
        if sight.kind in ("output", "value", "alarm"):
            lines = self.output(sight.run)[1].results if sight.kind == "alarm" else sight.lines
            return outputs.is_rounding(self.script, lines, self.complaint.expected)
        message = sight.run.result.message
        compares = sight.run.result.type == "AssertionError" and "relative difference" in message
        return compares and outputs.is_rounding(self.script, [message], ())


def lacking(needs: Sequence[str], run: Observation) -> list[str]:
    return [need for need in needs if need != "a GPU" or run.place.device != "gpu"]


def obstacle(run: Observation) -> Sight | None:
    """A failure that keeps the script from getting to what was reported."""
    if lacked := logs.missing_api(run.result):
        return Sight(run, "not-applicable", why=f"the script uses what is not there: {lacked}")
    if run.result.type in _SLIPS:
        return Sight(
            run, "unclear", why=f"the script lacks a name or a module: {ending_of(run.result)}"
        )
    return None


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def ending_of(result: Result) -> str:
    return "`" + ending(result).replace("`", "'") + "`"


def _reason(result: Result) -> str:
    """The remedy of a script that lacks something names flags of `run`, and is no help here."""
    return result.message.partition("\n")[0]
