"""Triages any number of reports, so that they share their environments and survive each other."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tfrepro.bisect.behaviour import Behaviour
from tfrepro.explain.index import Knowledge
from tfrepro.model import logs
from tfrepro.model.places import Device, Place
from tfrepro.results.advice import Advice, Reader, advise
from tfrepro.results.suite import Suite
from tfrepro.run import plan
from tfrepro.triage import draft, installs, reading, reports, verdicts
from tfrepro.triage.reading import Reading
from tfrepro.triage.runs import TrialRuns
from tfrepro.triage.verdicts import Examination, Ruling
from tfrepro.util import pastes, reporter
from tfrepro.util.errors import BadInput, TfreproError
from tfrepro.util.scrubbing import scrub

_SECONDS_TO_REDUCE = 600
_NO_CODE = "the report has no code: add a script that shows the problem when it is run alone"


@dataclass(frozen=True, kw_only=True)
class Request:
    sources: Sequence[str]
    options: plan.Options
    device: Device = "cpu"
    tensorflow: str | None = None
    """Replaces the release that each report names."""
    bisect: bool = True
    reduce: bool = False


@dataclass
class Entry:
    """One report, and all that was found of it."""

    source: str
    read: Reading | None = None
    ruling: Ruling | None = None
    error: TfreproError | None = None
    """What kept the report from being read or run."""
    known: list[draft.Duplicate] = field(default_factory=list)
    """The repros of the catalog that are certainly the same failure."""
    advice: Advice | None = None
    """For the first of them, on the install that showed it."""
    reduced: str = ""
    examinations: list[Examination] = field(default_factory=list)

    @contextlib.contextmanager
    def surviving(self) -> Iterator[None]:
        try:
            yield
        except TfreproError as error:
            reporter.warn(scrub(f"{self.source}: {error}"))
            self.error, self.examinations = error, []
            unread = isinstance(error, BadInput)
            self.ruling = Ruling("needs-information" if unread else "not-run", [error.cause])


def triage(suite: Suite, request: Request) -> list[Entry]:
    entries = [Entry(source) for source in request.sources]
    for entry in entries:
        with entry.surviving() if len(entries) > 1 else contextlib.nullcontext():
            entry.read = reading.read(reports.load(entry.source, all_replies=False))
    runs = TrialRuns(suite, request.options)
    newest: Place | None = None
    for entry in entries:
        if not (read := entry.read):
            continue
        if build := read.setup.other_build:
            entry.ruling = Ruling("not-run", [f"the report needs {build}"])
        elif not read.scripts:
            entry.ruling = Ruling("needs-information", [_NO_CODE, *read.notes])
        else:
            newest = newest or installs.newest(suite.matrix, request.device)
            chosen = installs.choose(suite.matrix, read, newest, request.tensorflow)
            entry.examinations = [Examination(read, s, chosen, runs) for s in read.scripts]

    everything = [examination for entry in entries for examination in entry.examinations]
    runs.together(trial for examination in everything for trial in examination.first_trials())
    runs.together(trial for examination in everything for trial in examination.repeats())
    for number, entry in enumerate(entries, 1):
        with entry.surviving():
            _conclude(entry, runs, request)
        assert entry.ruling
        reporter.note(scrub(f"[{number}/{len(entries)}] {entry.source}: {entry.ruling.verdict}"))
    return entries


def _conclude(entry: Entry, runs: TrialRuns, request: Request) -> None:
    if not entry.read:
        return
    rulings = [e.ruling(request.bisect) for e in entry.examinations]
    entry.ruling = ruling = entry.ruling or verdicts.of_report(rulings)
    text = entry.read.complaint.text
    if seen := ruling.seen:
        calls = "\n".join(line for line in ruling.script.split("\n") if "raw_ops." in line)
        text = pastes.unwrap(f"{calls}\n{logs.without_source(seen.run.result.log)}")
    url, catalog = entry.read.report.url, runs.suite.catalog.failures.values()
    others = (repro for repro in catalog if not (repro.draft and url in repro.issues))
    entry.known = [same for same in draft.duplicates(others, url, text) if same.certain]
    if seen and (same := next((d for d in entry.known if not d.repro.draft), None)):
        reader = Reader(tensorflow=seen.run.place.tensorflow, keras=seen.keras or None)
        entry.advice = advise(Knowledge(runs.suite).facts(same.repro.name), reader, same.symptom)
    if request.reduce and seen:
        entry.reduced = _reduced(entry, ruling, runs)


def _reduced(entry: Entry, ruling: Ruling, runs: TrialRuns) -> str:
    from tfrepro.reduce import reducer  # slow to load

    examination = next(e for e in entry.examinations if e.script == ruling.script)
    trial = examination.first_trials()[0 if ruling.seen is ruling.reported else -1]
    request = reducer.Request(
        target=(None, trial.case()),
        bad=trial.install.place,
        good=None,
        behaviour=Behaviour(),
        options=runs.options,
        seconds=_SECONDS_TO_REDUCE,
        trusted=True,
    )
    try:
        with reporter.progress():
            return reducer.reduce(runs.suite, request, lambda _: None).source
    except TfreproError as error:  # such as a script that only prints a wrong value
        reporter.warn(scrub(f"{entry.source} was not reduced: {error.cause}"))
        return ""
