"""Runs reports' scripts. What is asked for together shares each environment and its import."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfrepro.model.claims import Case
from tfrepro.model.observations import Observation
from tfrepro.results.suite import Suite
from tfrepro.run import plan
from tfrepro.run.runner import Runner
from tfrepro.triage.installs import TrialInstall
from tfrepro.util import decoding, reporter


@dataclass(frozen=True)
class Trial:
    """One run of one script."""

    script: str
    env: tuple[tuple[str, str], ...]
    install: TrialInstall
    number: int = 1
    """Each repeat is stored as a run of its own, so that a backlog resumes in their midst too."""
    fresh: bool = False
    """Whether it needs a process of its own. Forks share a hash seed and a layout of memory."""
    accepts: Callable[[Observation], bool] | None = field(default=None, compare=False)
    """Whether a fork's result may stand. Any other is run again in a fresh process."""

    def case(self) -> Case:
        name = "reported" if self.number == 1 else f"reported_again_{self.number}"
        return Case(
            name=name,
            path=Path(f"{name}.py"),
            role=None,
            source=decoding.declare_utf8(self.script),
            packages=self.install.packages,
            env=dict(self.env),
        )


class TrialRuns:
    def __init__(self, suite: Suite, options: plan.Options) -> None:
        self.suite, self.options = suite, options
        self._done: dict[Trial, Observation] = {}

    def __getitem__(self, trial: Trial) -> Observation:
        self.together([trial])
        return self._done[trial]

    def together(self, trials: Iterable[Trial]) -> None:
        jobs = {t: self._job(t) for t in dict.fromkeys(trials) if t not in self._done}
        if not jobs:
            return
        with reporter.progress(len(jobs)):
            done = Runner(self.suite, self.options).run(list(jobs.values()))
        if done.interrupted:
            raise KeyboardInterrupt
        seen = {(o.case, o.script, o.setup, o.place): o for o in done.observations}
        for trial, job in jobs.items():
            case = job.case
            self._done[trial] = seen[case.name, case.script_hash, case.setup_hash, job.place]

    def _job(self, trial: Trial) -> plan.Job:
        (job,) = plan.make_jobs(
            [(None, trial.case())], [trial.install.place], self.options, self.suite
        )
        is_plain = not (trial.fresh or trial.env or trial.install.packages)
        can_fork = is_plain and plan.starts_with_the_import(trial.script)
        return replace(job, accepts=trial.accepts if can_fork else None)
