"""Takes one script of a report from its runs to a verdict. A wrong one is far worse than none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tfrepro.bisect.runs import RUNS_PER_SIDE
from tfrepro.model.observations import Observation
from tfrepro.model.places import version_key
from tfrepro.triage.assembly import outline
from tfrepro.triage.changes import Boundary, Finder
from tfrepro.triage.comparing import Comparer
from tfrepro.triage.installs import Installs, TrialInstall
from tfrepro.triage.judging import ANOTHER_OUTPUT, Judge, Sight, lacking
from tfrepro.triage.reading import Reading
from tfrepro.triage.runs import Trial, TrialRuns

Verdict = Literal[
    "reproduced", "fixed", "not-reproduced", "needs-information", "not-run", "rounding"
]
_GAPS = ("the module ", "the script only defines")  # which the reading names better


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    missing: Sequence[str] = ()
    """What the report, or this machine, lacks."""
    script: str = ""
    reported: Sight | None = None
    newest: Sight | None = None
    guess: str = ""
    """Why the reported install may not be the reporter's."""
    others: Sequence[Sight] = ()
    changes: Sequence[Boundary] = ()

    @property
    def seen(self) -> Sight | None:
        """A run that shows the behaviour, on the reporter's install if that does."""
        return next((s for s in (self.reported, self.newest) if s and s.state == "seen"), None)


@dataclass
class Examination:
    """Each step says which runs it will need, so that a backlog can make them all at once."""

    reading: Reading
    script: str
    installs: Installs
    runs: TrialRuns
    _judge: Judge = field(init=False)

    def __post_init__(self) -> None:
        self._judge = Judge(self.reading, self.script)

    def trial(self, install: TrialInstall) -> Trial:
        def confirms_the_report(run: Observation) -> bool:
            return self._judge.look(run).state == "seen"

        return Trial(self.script, self.reading.setup.env, install, accepts=confirms_the_report)

    def first_trials(self) -> list[Trial]:
        return [self.trial(i) for i in (self.installs.reported, self.installs.newest) if i]

    def repeats(self) -> list[Trial]:
        """The runs that the verdict needs before it can stand."""
        return [trial for install in self._to_repeat() for trial in self._repeats(install)]

    def _to_repeat(self) -> list[TrialInstall]:
        verdict = self._first_ruling().verdict
        reported = [self.installs.reported] if self.installs.reported else []
        both = [*reported, self.installs.newest]
        return both if verdict == "fixed" else reported if verdict == "not-reproduced" else []

    def _repeats(self, install: TrialInstall) -> list[Trial]:
        """Any fork may stand here, because one that disagrees leaves nothing claimed."""
        first = self.trial(install)
        return [
            replace(first, number=n, accepts=lambda _: True) for n in range(2, RUNS_PER_SIDE + 1)
        ]

    def _is_steady(
        self, install: TrialInstall, look: Callable[[Observation], Sight], fresh: bool = False
    ) -> bool:
        first = self.trial(install)
        trials = [first, *(replace(t, fresh=fresh) for t in (first, *self._repeats(install)))]
        self.runs.together(trials)
        return len({look(self.runs[trial]).state for trial in trials}) == 1

    def ruling(self, bisect: bool) -> Ruling:
        found = self._first_ruling()
        seen = found.seen

        def look(run: Observation) -> Sight:
            return Comparer(self._judge).compare(seen, run) if seen else self._judge.look(run)

        if not all(self._is_steady(install, look) for install in self._to_repeat()):
            why = "runs on one install do not agree: seed the script, or make it smaller"
            return replace(found, verdict="needs-information", missing=[why])
        if not seen or found.verdict == "rounding":
            return found

        def look_at(install: TrialInstall) -> Sight:
            return look(self.runs[self.trial(install)])

        others = [look_at(install) for install in self.installs.others]
        reported, newest = self.installs.reported, self.installs.newest
        where = reported if reported and seen is found.reported else newest
        pairs = [(where, newest)] if found.verdict == "fixed" else []
        worked = [
            install
            for install, sight in zip(self.installs.others, others, strict=True)
            if sight.state == "absent" and _age(sight) < _age(seen)
        ]
        if reported and found.reported and found.reported.state == "absent":
            worked = [reported]
        pairs[:0] = [(install, where) for install in worked[-1:]]
        finder = Finder(
            self.runs.suite.matrix,
            self.reading,
            look_at,
            lambda install: self._is_steady(install, look, fresh=True),
        )
        # The releases between would run with another Python, which here is part of the cause.
        changes = [finder.find(*pair) for pair in pairs if bisect and not where.place.python]
        return replace(found, others=others, changes=list(filter(None, changes)))

    def _look(self, install: TrialInstall) -> Sight:
        return self._judge.look(self.runs[self.trial(install)])

    def _first_ruling(self) -> Ruling:
        """From one run on each install."""
        self._use_a_further_guess()
        self._use_the_reporters_python()
        installs = self.installs
        reported = self._look(installs.reported) if installs.reported else None
        newest = self._look(installs.newest)
        found = Ruling("reproduced", (), self.script, reported, newest, installs.guess)
        if reported and reported.state == "seen":
            newest = Comparer(self._judge).compare(reported, newest.run)
            found = replace(found, newest=newest)
            if self._judge.is_rounding(reported):
                return replace(found, verdict="rounding")
            if newest.state == "absent":
                return replace(found, verdict="fixed")
            if newest.state == "seen":
                backends = [need for need in self.reading.setup.essential if "backend" in need]
                return _not_run(found, backends) if backends and newest.kind == "output" else found
            return _undecided(found, newest, [f"on the newest install, {newest.why}"])
        # Elsewhere than on the reporter's install, an error that nobody quoted may be another.
        # And a value in a comment or a sentence that only the newest prints may be the right one.
        is_doubtful = reported and reported.state == "unclear" and not self._judge.has_a_paste
        is_sure = newest.is_quoted and not (newest.kind == "output" and is_doubtful)
        if is_sure or (not reported and newest.kind not in (None, "unquoted error")):
            return replace(found, verdict="rounding") if self._judge.is_rounding(newest) else found
        if newest.state == "seen":
            why = "the newest install may show it, but the report pastes no error or output to tell"
            found = replace(found, newest=(newest := Sight(newest.run, "unclear", why=why)))
        return self._unseen(found, reported or newest)

    def _unseen(self, found: Ruling, sight: Sight) -> Ruling:
        if sight.state == "not-run":
            return _undecided(found, sight, [sight.why])
        setup, doubts = self.reading.setup, self.reading.doubts(self.script)
        essential = () if self.reading.gaps(self.script) else setup.essential
        is_refused = self.reading.complaint.dies and sight.run.result.type == "InvalidArgumentError"
        differs = sight.state == "absent" or sight.why == ANOTHER_OUTPUT or is_refused
        if machine := lacking(setup.machine if differs else essential, sight.run):
            return _not_run(found, machine)
        if sight.state != "absent":
            is_a_gap = sight.run.result.type == "NameError" or sight.why.startswith(_GAPS)
            reasons = [] if doubts and is_a_gap else [sight.why]
            return _undecided(found, sight, [*reasons, *doubts, *filter(None, [found.guess])])
        if any(set(outline(code).calls) - {"print"} for code in self.reading.fragments):
            doubts.append("some of the report's code is in no script: give one that is whole")
        further = (self._look(guess).state for guess in self.installs.further_guesses)
        if not self.installs.is_near or any(state != "absent" for state in further):
            doubts += filter(None, [found.guess])
        if found.newest and found.newest.state not in ("absent", "not-run", "not-applicable"):
            doubts.append(found.newest.why)
        if doubts:
            return replace(found, verdict="needs-information", missing=doubts)
        return replace(found, verdict="not-reproduced")

    def _use_a_further_guess(self) -> None:
        """Other releases are tried only if neither the first guess nor the newest shows it."""
        installs = self.installs
        if not installs.further_guesses or self.reading.gaps(self.script):
            return
        sights = [self._look(one) for one in (installs.reported, installs.newest) if one]
        if not installs.reported and sights[0].kind == "unquoted error":
            sights.clear()  # which decides nothing there
        if {sight.state for sight in sights} & {"seen", "not-run"}:
            return
        for guess in installs.further_guesses:
            if self._look(guess).kind not in (None, "unquoted error"):
                self.installs = replace(installs, reported=guess, further_guesses=[])
                return

    def _use_the_reporters_python(self) -> None:
        """Another Python is a whole new environment, so it is tried only if it may matter."""
        installs, python = self.installs, self.reading.setup.python
        if not python or not installs.reported or installs.reported.place.python:
            return
        usual = self._look(installs.reported)
        if usual.state in ("seen", "not-run") or usual.python in ("", python):
            return
        if self._look(installs.newest).is_quoted or self.reading.gaps(self.script):
            return
        reported, newest = (i.with_python(python) for i in (installs.reported, installs.newest))
        if not self._look(reported).run.environment:
            guess = installs.guess or f"that release could not be installed with Python {python}"
            self.installs = replace(installs, guess=guess)
        elif self._look(reported).state == "seen" and self._look(newest).run.environment:
            self.installs = replace(installs, reported=reported, newest=newest)
        else:
            self.installs = replace(installs, reported=reported)


def _not_run(found: Ruling, machine: Sequence[str]) -> Ruling:
    why = f"the report names {' and '.join(machine)}, which this run did not have"
    return replace(found, verdict="not-run", missing=[why])


def _undecided(found: Ruling, sight: Sight, missing: list[str]) -> Ruling:
    verdict: Verdict = "not-run" if sight.state == "not-run" else "needs-information"
    return replace(found, verdict=verdict, missing=missing)


def _age(sight: Sight) -> tuple[object, ...]:
    return version_key(sight.run.place.tensorflow), version_key(sight.keras or "0")


def of_report(rulings: Sequence[Ruling]) -> Ruling:
    """One ruling for a report with several scripts. It is absent only if none shows it."""
    decided = [f for f in rulings if f.verdict in ("reproduced", "fixed", "rounding")]
    still = (r for r in decided if r.verdict == "reproduced" and r.seen and r.seen.kind == "crash")
    if crashing := next(still, None):  # other scripts may be there for contrast, but not this one
        return crashing
    if len({ruling.verdict for ruling in decided}) > 1:
        why = "the report's scripts give different verdicts: say which one shows the problem"
        return replace(decided[0], verdict="needs-information", missing=[why])
    undecided = [ruling for ruling in rulings if ruling.verdict != "not-reproduced"]
    return (decided or sorted(undecided, key=lambda f: f.seen is None) or rulings)[0]
