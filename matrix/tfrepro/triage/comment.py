"""Words a triaged report: a comment for its thread, JSON, and a backlog's closing table."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tfrepro.bisect import printed
from tfrepro.bisect.behaviour import excerpt
from tfrepro.bisect.runs import RUNS_PER_SIDE
from tfrepro.model import logs
from tfrepro.model.observations import Observation
from tfrepro.model.verdicts import describe
from tfrepro.report import markdown as md
from tfrepro.report.comment import remedies
from tfrepro.triage import datasets
from tfrepro.triage.assembly import outline
from tfrepro.triage.backlog import Entry
from tfrepro.triage.changes import Boundary
from tfrepro.triage.judging import Sight
from tfrepro.triage.tracebacks import own_check, position
from tfrepro.triage.verdicts import Ruling, Verdict
from tfrepro.util.scrubbing import scrub
from tfrepro.util.text import abridge, one_line, plural

_SEEN = {
    "error": "the reported error is raised",
    "crash": "the process crashes",
    "hang": "the script hangs",
    "assertion": "the script's own check fails",
    "output": "the reported output is printed",
    "caught error": "the script catches and prints the reported error",
    "alarm": "the script reports that its own comparison fails",
    "value": "the value that the report describes is printed",
    "disagreement": "the results that the script compares differ",
    "random output": "the reported output, but for its random numbers, is printed",
    "silence": "the expected error is missing",
    "warning": "the reported message is logged",
    "unquoted error": "the script fails",
}
_STATES = {
    "seen": "Yes",
    "absent": "No",
    "unclear": "Unclear",
    "not-run": "Not run",
    "not-applicable": "Not applicable",
}
_LONGEST_OUTPUT = 3000
_LONGEST_ERROR = 200
_RULED = re.compile(r"[\u2500-\u257f]|[-=_]{5,}$")  # a rule, or a row of a model's summary
# A graph's attributes, as in `f[_XlaMustCompile=true,...]`, would crowd out the cause.
_ATTRIBUTES = re.compile(r"\[\w+=[^\[\]]{40,}\]")


def comment(entry: Entry, flags: Sequence[str] = ()) -> str:
    """`flags` are those of the command that change its result."""
    ruling = entry.ruling
    assert ruling
    words = _Words(entry, ruling)
    if not ruling.newest:
        return md.within([words.verdict(), *words.missing(), *words.known()])
    return md.within(
        [
            words.verdict(),
            *words.missing(),
            *words.table(),
            *words.caveats(),
            *map(words.change, ruling.changes),
            *words.known(),
            words.command(flags),
            *words.folded(),
        ]
    )


class _Words:
    def __init__(self, entry: Entry, ruling: Ruling) -> None:
        self.entry, self.ruling = entry, ruling

    def install(self, sight: Sight) -> str:
        place = sight.run.place
        if "keras" in self.ruling.script and (keras := sight.keras or place.keras):
            return f"TensorFlow {place.tensorflow} with Keras {keras}"
        return f"TensorFlow {place.tensorflow}"

    def verdict(self) -> str:
        ruling = self.ruling
        if ruling.verdict in ("needs-information", "not-run"):
            label = "Not run" if ruling.verdict == "not-run" else "Needs information"
            if ruling.reported and ruling.reported.state == "absent" and not ruling.seen:
                unseen = f"it is not seen on {self.install(ruling.reported)}"
                return f"**{label}:** {unseen}, but {_prose(ruling.missing[0])}."
            return f"**{label}:** {_prose(ruling.missing[0])}."
        assert ruling.newest
        newest = f"the newest install, {self.install(ruling.newest)}"
        reported = self.install(ruling.reported) if ruling.reported else ""
        if not ruling.seen:
            return f"**Not reproduced:** {RUNS_PER_SIDE} runs on {reported} do not show it."
        shown = _SEEN[ruling.seen.kind or "error"]
        if (
            ruling.seen.kind == "error"
            and self.entry.read
            and self.entry.read.complaint.misses_an_error
        ):
            shown = "the script behaves as reported"  # its error may be quoted only by contrast
        seen = f"{shown} on {self.install(ruling.seen)}"
        if ruling.verdict == "rounding":
            return (
                f"**Rounding:** the numbers on {self.install(ruling.seen)} are as reported, and "
                "differ only as much as floating-point arithmetic does."
            )
        if ruling.verdict == "fixed":
            if _stops_later(ruling):
                return f"**Fixed:** {seen}, and that line passes on {newest}."
            if _raised(ruling.newest) and ruling.seen.kind not in ("crash", "hang"):
                error = md.code(f"{ruling.newest.run.result.type}")
                return f"**Fixed:** {seen}, and {newest}, now rejects it with {error}."
            if _raised(ruling.newest):
                return f"**Fixed:** {seen}, and that has become a clear error on {newest}."
            return f"**Fixed:** {seen}, and no longer on {newest}."
        if ruling.seen is ruling.reported:
            return f"**Reproduced:** {seen}, and still on {newest}."
        return f"**Reproduced:** {seen}, which is the newest install."

    def missing(self) -> Iterator[str]:
        if more := self.ruling.missing[1:]:
            yield "\n".join(f"- Also, {_prose(item)}." for item in more)

    def table(self) -> Iterator[str]:
        ruling = self.ruling
        columns = [
            ("Closest to the report" if ruling.guess else "Reported", ruling.reported),
            ("Newest", ruling.newest),
            *(("Also in the report", sight) for sight in ruling.others),
        ]
        sights = [sight for _, sight in columns if sight]
        if not any(sight.run.result.measured for sight in sights):
            return
        yield md.rows(
            ["", *(heading for heading, sight in columns if sight)],
            [
                ["Install", *map(self.whole_install, sights)],
                ["As reported?", *(_STATES[sight.state] for sight in sights)],
                ["Result", *map(_result, sights)],
            ],
        )

    def whole_install(self, sight: Sight) -> str:
        """With every package and variable that the report added, at the versions that ran."""
        environment, read = sight.run.environment, self.entry.read
        parts = [self.install(sight)]
        if environment and read:
            installed = {k.lower().replace("_", "-"): v for k, v in environment.packages.items()}
            names = [name for name in read.setup.package_names if name != "keras"]
            parts.append(f"Python {sight.python}")
            parts += [md.text(f"{name} {installed[name]}") for name in names if name in installed]
            parts += [md.code(scrub(f"{name}={value}")) for name, value in read.setup.env]
        return ", ".join([*parts, sight.run.place.device.upper()])

    def caveats(self) -> Iterator[str]:
        ruling = self.ruling
        if ruling.reported and ruling.guess and ruling.guess not in ruling.missing:
            yield f"The first install may not be the reporter's, since {_prose(ruling.guess)}."
        if ruling.seen and datasets.NAME in ruling.script:
            yield "Random images stood in for those that the report downloads."
        if ruling.seen and ruling.seen.kind == "unquoted error":
            yield "The report does not quote its error in full, so it may mean another one."
        if ruling.verdict == "fixed" and _stops_later(ruling):
            yield "On the newest install, the script stops later, with another error."
        elif ruling.verdict == "fixed" and ruling.newest and _raised(ruling.newest):
            line = "".join(map(str, position(ruling.newest.run.result)[:1]))
            if line and int(line) < outline(ruling.script).last_statement:
                yield f"That error comes at line {line}, so the later lines were not tried."

    def change(self, change: Boundary) -> str:
        came = change.after.state == "seen"
        seen, unseen = (change.after, change.before) if came else (change.before, change.after)
        release = f"On TensorFlow {change.after.run.place.tensorflow}"
        runs = f"in {RUNS_PER_SIDE} runs of each"
        if change.responsible == "keras":
            old, new = change.before.keras, change.after.keras
            link = f"https://github.com/keras-team/keras/compare/v{old}...v{new}"
            text = (
                f"**{'It came with' if came else 'It is fixed in'} Keras {new}.** {release}, it is "
                f"seen with Keras {seen.keras} and not with {unseen.keras} "
                f"([what changed]({link})), {runs}."
            )
        elif change.responsible == "python":
            text = (
                f"**Python is the cause.** {release}, it is seen with Python {seen.python} "
                f"and not with {unseen.python}, {runs}."
            )
        else:
            before, after = self.install(change.before), self.install(change.after)
            if change.after.run.place.as_of:
                after += " and today's other dependencies"
            text = (
                f"**It is {'first seen' if came else 'gone'} in {after}.** It is "
                f"{'not' if came else 'still'} seen on {before}, {runs}."
            )
        for name, (was, now) in change.suspects.items():
            label = "Python" if name == "python" else md.text(name)
            versions = f"{was or 'none'} → {now or 'none'}"
            text += f" {label} changed too ({versions}), and may be the cause."
        if change.skipped:
            text += f" {plural(change.skipped, 'release')} between them gave no answer."
        return text

    def known(self) -> Iterator[str]:
        for duplicate in self.entry.known[:2]:
            repro = duplicate.repro
            thread = "".join(f" ({md.link(url)})" for url in repro.issues[:1])
            # Such an error may also come of a bug, which the report may be the first to show.
            mistake = "**A common mistake gives this error too**,"
            lead = mistake if repro.kind == "user-error" else "**This is known** as"
            yield f"{lead} {md.code(repro.name)}: {md.prose(repro.title)}{thread}."
        if advice := self.entry.advice:
            yield from filter(None, [md.prose(advice.cause), *remedies(advice, 1)])

    def command(self, flags: Sequence[str]) -> str:
        url = self.entry.read.report.url if self.entry.read else ""
        is_an_issue = url.startswith("https://") and "/issues/" in url
        name = url if is_an_issue else f"report{Path(self.entry.source).suffix or '.md'}"
        lead = (
            "To run it again"
            if is_an_issue
            else f"To run it again, with the report as {md.code(name)}"
        )
        lacks_a_gpu = self.ruling.verdict == "not-run" and "a GPU" in self.ruling.missing[0]
        if lacks_a_gpu and "--device" not in flags:
            flags = [*flags, "--device", "gpu"]
        command = shlex.join(["tfrepro", "triage", name, *flags, "--backend", "docker"])
        return f"{lead}:\n\n{md.fenced(scrub(command), 'sh')}"

    def folded(self) -> Iterator[str]:
        ruling = self.ruling
        if self.entry.reduced:
            code = md.fenced(scrub(self.entry.reduced), "python")
            yield md.folded("The least code that fails in the same way", code)
        script = md.fenced(abridge(scrub(ruling.script), 20_000), "python")
        yield md.folded("The script that was run", script)
        outputs = [
            f"{self.install(sight)}:\n\n{md.fenced(abridge(scrub(text), _LONGEST_OUTPUT))}"
            for sight in filter(None, (ruling.reported, ruling.newest))
            if (text := _output(sight.run))
        ]
        if outputs:
            yield md.folded("Its output", "\n\n".join(outputs))


def _prose(text: str) -> str:
    return md.prose(excerpt(text, 400).rstrip("."))


def _raised(sight: Sight | None) -> bool:
    return sight is not None and sight.run.result.outcome == "exception"


def _stops_later(ruling: Ruling) -> bool:
    if not (ruling.reported and ruling.newest and _raised(ruling.newest)):
        return False
    old, new = ruling.reported.run.result, ruling.newest.run.result
    if old.outcome == "exception":
        return position(new) > position(old)
    # Both runs would have met a missing file, had it come first.
    is_later = position(new)[:1] > position(old)[:1] > [] or new.type == "FileNotFoundError"
    return old.outcome == "signal" and is_later


def _fatal_line(run: Observation) -> str:
    """The line with which TensorFlow's C++ code ended the process."""
    failure = logs.first_failure(run.result.log) if run.result.outcome == "signal" else None
    return failure.message if failure and failure.signal else ""


def _output(run: Observation) -> str:
    result = run.result
    last = f"{result.type}: {result.message}" if result.outcome == "exception" else _fatal_line(run)
    return "\n".join([*printed.lines(run), last]).strip()


def _result(sight: Sight) -> str:
    run, result = sight.run, sight.run.result
    if not result.measured:
        return _prose(sight.why)
    if result.outcome == "signal":
        dies, fatal = f"The process dies of {describe(result)}", _fatal_line(run)
        return f"{dies}: {md.code(excerpt(fatal, _LONGEST_ERROR))}" if fatal else dies
    if result.outcome == "exception":
        if not result.message and (check := own_check(result)):
            return f"{md.code(excerpt(check, _LONGEST_ERROR))} fails"
        if cause := _ATTRIBUTES.sub("[…]", logs.core(result.message)):
            return md.code(excerpt(f"{result.type}: {cause}", _LONGEST_ERROR))
    if result.outcome != "ok":
        return md.code(describe(result))
    if sight.kind == "warning":
        return f"Logs {md.code(excerpt(scrub(sight.lines[0]), _LONGEST_ERROR))}"
    lines = [line for line in printed.lines(run) if "<version>" not in line] or printed.lines(run)
    lines = [line for line in lines if not _RULED.match(line)] or lines
    lines = list(sight.lines) if sight.lines and len(lines) > 4 else lines
    shown = [md.code(excerpt(line, 80)) for line in lines[:4]] + ["…"] * (len(lines) > 4)
    return f"Prints {', '.join(shown)}" if lines else "Runs to its end, with no output of its own"


def as_json(entry: Entry, text: str) -> dict[str, Any]:
    """`text` is its comment."""
    ruling = entry.ruling
    assert ruling

    def install(sight: Sight) -> dict[str, Any]:
        return {
            "tensorflow": sight.run.place.tensorflow,
            "keras": sight.keras or None,
            "python": sight.python or None,
        }

    def result(role: str, sight: Sight) -> dict[str, Any]:
        ended = sight.run.result
        return {
            "install": role,
            **install(sight),
            "state": sight.state,
            "outcome": ended.outcome,
            "type": ended.type,
            "message": scrub(logs.core(ended.message) or _fatal_line(sight.run)),
        }

    roles = [("reported", ruling.reported), ("newest", ruling.newest)]
    roles += [("named", sight) for sight in ruling.others]
    return {
        "source": scrub(entry.source),
        "title": entry.read.title if entry.read else "",
        "state": (entry.read and entry.read.report.state) or None,
        "verdict": ruling.verdict,
        "known": [duplicate.repro.name for duplicate in entry.known],
        "results": [result(role, sight) for role, sight in roles if sight],
        "changes": [
            {
                "kind": "break" if change.after.state == "seen" else "fix",
                "before": install(change.before),
                "after": install(change.after),
                "responsible": change.responsible,
            }
            for change in ruling.changes
        ],
        "missing": [scrub(item) for item in ruling.missing],
        "reduced": scrub(entry.reduced) or None,
        "comment": text,
    }


_TO_DO: dict[tuple[str, Verdict], str] = {
    ("open", "fixed"): "Close it",
    ("closed", "reproduced"): "Reopen it?",
    ("", "fixed"): "Close it, if it is open",
    ("open", "rounding"): "Explain, and close it",
    ("open", "not-reproduced"): "Ask the reporter",
    ("open", "needs-information"): "Ask the reporter",
}
_ORDER = ("fixed", "reproduced", "rounding", "not-reproduced", "needs-information", "not-run")


def closing_table(entries: Sequence[Entry]) -> str:
    """What a maintainer can act on comes first: open and fixed, or closed and still broken."""
    rows = []
    for entry in entries:
        assert entry.ruling
        state, verdict = entry.read.report.state if entry.read else "", entry.ruling.verdict
        to_do = _TO_DO.get((state, verdict), "")
        urgency = list(_TO_DO).index((state, verdict)) if to_do else len(_TO_DO)
        rank = urgency, state == "closed", _ORDER.index(verdict)
        title = md.prose(one_line(entry.read.title, 60)) if entry.read else ""
        rows.append((rank, [md.code(scrub(entry.source)), title, state, verdict, to_do]))
    ordered = (row for _, row in sorted(rows, key=lambda row: row[0]))
    return md.rows(["Report", "Title", "State", "Verdict", "To do"], ordered)
