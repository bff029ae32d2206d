"""Runs jobs: reuse what is known, build each environment, observe, and store as results arrive."""

import contextlib
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from tfrepro.envs import cache, cuda
from tfrepro.envs.backends import script_variables
from tfrepro.envs.locks import Lock
from tfrepro.model.observations import Observation, Result, Slot
from tfrepro.model.places import Place
from tfrepro.model.verdicts import Cell, applies, expectation, is_accident, judge, label
from tfrepro.results.store import Store
from tfrepro.results.suite import Suite
from tfrepro.run.cores import Cores
from tfrepro.run.plan import Job, Options
from tfrepro.run.sandbox import Sandbox, Sandboxes
from tfrepro.util import processes, reporter, settings
from tfrepro.util.errors import CannotRun, remedy_for
from tfrepro.util.scrubbing import HIDDEN, redact, shown_value
from tfrepro.util.text import digest, plural

# Raise it when a change to the worker could change an outcome: that empties the result cache.
_REVISION = 2
_IDLE_SCRIPTS = 8  # per environment: scripts that may sit waiting without holding a core


@dataclass
class Run:
    observations: list[Observation] = field(default_factory=list)
    cached: set[Slot] = field(default_factory=set)
    """The slots of the observations that were reused."""
    interrupted: bool = False
    unsaved: CannotRun | None = None


class Runner:
    def __init__(self, suite: Suite, options: Options, results: Store | None = None) -> None:
        self._options = options
        self._local, self._results = suite.local, results
        self._baseline = suite.baseline
        self._sandboxes = Sandboxes(suite, options.backend)
        self._width = options.jobs or settings.cores()
        self._cores = Cores(self._width)
        self._recording = threading.Lock()
        self._run = Run()
        self._known: dict[tuple[str | None, str, str], Observation] = {}
        self._opened = False
        hidden = [value for name, value in options.env if shown_value(name, value) == HIDDEN]
        self._secrets = sorted(hidden, key=len, reverse=True)

    def run(self, jobs: Sequence[Job]) -> Run:
        """One observation per job, unless the run is interrupted."""
        processes.resume()
        self._run = Run()
        if not self._options.jobs and any(job.place.device == "gpu" for job in jobs):
            self._width = cuda.default_jobs()
            self._cores = Cores(self._width)
        versions = {job.place.tensorflow for job in jobs}
        if self._options.use_cache and self._options.repeat == 1:
            known = self._local.read(versions=versions)
            self._known = {(o.repro, o.case, o.key): o for o in known}
        groups: dict[tuple[Place, tuple[str, ...]], list[Job]] = {}
        for job in jobs:
            if applies(job.case, job.place):
                groups.setdefault((job.place, job.case.packages), []).append(job)
            else:
                self._record(job, self._observation(job, Result(outcome="not-applicable")), False)

        # One environment more than can be kept busy, so that the next installs meanwhile.
        with ThreadPoolExecutor(min(self._width, 3) + 1) as pool:
            try:
                tasks = [
                    pool.submit(self._environment, rank, group)
                    for rank, group in enumerate(groups.values())
                ]
                for task in tasks:
                    task.result()
            except BaseException as error:
                processes.stop()
                pool.shutdown(cancel_futures=True)
                if not isinstance(error, KeyboardInterrupt):
                    raise
                self._run.interrupted = True
        processes.resume()
        if self._opened and not self._run.interrupted:
            self._saving(lambda: self._local.compact(versions))
            if self._options.backend == "venv":
                with contextlib.suppress(CannotRun, OSError):
                    cache.trim()
        return self._run

    def _environment(self, rank: int, jobs: list[Job]) -> None:
        """Run jobs that share an install. Lower ranks get cores first."""
        place = jobs[0].place
        try:
            lock = self._sandboxes.lock(place, jobs[0].case.packages)
            jobs = [job for job in jobs if not self._reuse(job, lock)]
            if not jobs:
                return
            self._opened = True
            with self._sandboxes.open(lock) as sandbox:
                if place.device == "gpu":
                    with self._cores.take(rank):
                        sandbox.probe(dict(self._options.env))
                reporter.note(f"running {plural(len(jobs), 'script')} on {lock.place}")
                self._run_all(rank, sandbox, jobs)
        except (CannotRun, OSError) as error:
            result = _not_run(error)
            reporter.note(f"{place} was not run: {result.message.splitlines()[0]}")
            for job in jobs:
                self._record(job, self._observation(job, result))

    def _judge(self, job: Job, observation: Observation) -> Cell:
        return judge(job.repro, observation, self._baseline)

    def _confirms(self, job: Job, observation: Observation) -> bool:
        cell = self._judge(job, observation)
        return cell.settled and cell.label in job.confirmable

    def _reuse(self, job: Job, lock: Lock) -> bool:
        owner = job.repro.name if job.repro else None
        known = self._known.get((owner, job.case.name, self._key(job, lock)))
        if known is None or not known.result.measured:
            return False
        # The same job may have been asked for in other words, such as --env for a manifest's `env`.
        words = self._settings(known.result)
        same = replace(known, place=job.place, settings=words, setup=job.case.setup_hash)
        if same.mode == "forked" and not self._confirms(job, same):
            return False
        if is_accident(same.result) and not self._judge(job, same).expected:
            return False
        self._run.cached.add(same.slot)
        self._record(job, same, new=same != known)
        return True

    def _key(self, job: Job, lock: Lock) -> str:
        device = job.place.device
        return digest(
            _REVISION,
            job.payload,
            lock.id,
            device,
            self._options.backend,
            self._sandboxes.backend.identity(device),
            sorted(script_variables(device).items()),
            settings.memory_limit(device),
        )

    def _run_all(self, rank: int, sandbox: Sandbox, jobs: list[Job]) -> None:
        if (
            sum(bool(job.confirmable) for job in jobs) > 1
        ):  # one import saves nothing for one script
            with self._cores.take(rank):
                sandbox.preload()
        with ThreadPoolExecutor(self._width + _IDLE_SCRIPTS) as pool:
            # An expected hang starts first, so that the wait overlaps the other scripts.
            ordered = sorted(jobs, key=lambda job: not _should_hang(job))
            list(pool.map(lambda job: self._job(rank, sandbox, job), ordered))

    def _job(self, rank: int, sandbox: Sandbox, job: Job) -> None:
        if sandbox.can_fork and job.confirmable:
            observation = self._observe(rank, sandbox, job, fork=True)
            if self._confirms(job, observation):
                self._record(job, observation)
                return
        repeats = [self._fresh(rank, sandbox, job) for _ in range(self._options.repeat)]
        distinct: dict[str, Observation] = {}
        for repeat in [item for item in repeats if item.result.measured] or repeats:
            distinct.setdefault(label(job.repro, repeat.result), repeat)
        first, *others = distinct.values()
        self._record(job, replace(first, others=tuple(other.result for other in others)))

    def _fresh(self, rank: int, sandbox: Sandbox, job: Job) -> Observation:
        observation = self._observe(rank, sandbox, job)
        if job.place.device == "gpu" and self._width > 1:
            # Scripts share the card, so a surprise may be a neighbour's doing.
            cell = self._judge(job, observation)
            if cell.expected is False or (cell.expected is None and cell.state != "ok"):
                return self._observe(rank, sandbox, job, alone=True)
        return observation

    def _observe(
        self, rank: int, sandbox: Sandbox, job: Job, *, fork: bool = False, alone: bool = False
    ) -> Observation:
        try:
            with self._cores.take(rank, self._width if alone else 1) as core:
                # A script that waits on the GPU looks idle, and still has the card.
                on_idle = core.release if job.place.device == "cpu" else lambda: None
                done = sandbox.run(job.payload, fork=fork, on_idle=on_idle)
        except (CannotRun, OSError) as error:
            return self._observation(job, _not_run(error))
        return replace(
            self._observation(job, self._without_secrets(job, done.result)),
            key=self._key(job, sandbox.lock),
            environment=done.environment,
            mode=done.mode,
            network=done.network,
            seconds=done.seconds,
        )

    def _without_secrets(self, job: Job, result: Result) -> Result:
        """A script may print what it was given. Its message keeps a value that names a symptom."""
        message, log = result.message, result.log
        for secret in self._secrets:
            pattern = re.compile(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])")
            message, log = pattern.sub(HIDDEN, message), pattern.sub(HIDDEN, log)
        hidden = replace(result, message=message, log=log)
        return hidden if label(job.repro, hidden) == label(job.repro, result) else result

    def _observation(self, job: Job, result: Result) -> Observation:
        return Observation(
            repro=job.repro.name if job.repro else None,
            case=job.case.name,
            place=job.place,
            backend=self._options.backend,
            settings=self._settings(result),
            result=result,
            script=job.case.script_hash,
            setup=job.case.setup_hash,
            time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        )

    def _settings(self, result: Result) -> tuple[str, ...]:
        """A limit chosen by the user is part of the result only when it was reached."""
        if self._options.timeout and result.outcome == "timeout":
            return (*self._options.settings, "--timeout", f"{self._options.timeout:g}")
        return self._options.settings

    def _record(self, job: Job, observation: Observation, new: bool = True) -> None:
        with self._recording:
            self._run.observations.append(observation)
            for store in filter(None, (self._local if new else None, self._results)):
                self._saving(lambda: store.add([observation]))  # noqa: B023  (called at once)
            reporter.finished(f"{job.name} on {job.place.tensorflow}")

    def _saving(self, write: Callable[[], None]) -> None:
        """A full disk must not also cost the results that can still be shown."""
        try:
            write()
        except OSError as error:
            cause = f"some results could not be saved: {error}"
            self._run.unsaved = CannotRun(cause, remedy_for(error))


def _should_hang(job: Job) -> bool:
    name = expectation(job.case, job.place) or ""
    symptom = job.repro.symptoms.get(name) if job.repro else None
    return bool(symptom and symptom.timeout)


def _not_run(error: CannotRun | OSError) -> Result:
    if isinstance(error, OSError):
        error = CannotRun(f"could not use the cache: {error}", remedy_for(error))
    return Result(outcome="not-run", message=redact(str(error)))
