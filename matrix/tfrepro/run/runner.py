"""Runs jobs: reuse what is known, build each environment, observe, and store as results arrive."""

import contextlib
import functools
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib import metadata

from tfrepro.envs import cache, cuda
from tfrepro.envs.backends import script_variables
from tfrepro.envs.locks import Lock
from tfrepro.model.observations import Observation, Result, Slot
from tfrepro.model.places import Place
from tfrepro.model.verdicts import Cell, applies, expectation, is_accident, judge, label, match
from tfrepro.results.store import Store
from tfrepro.results.suite import Suite
from tfrepro.run import not_run, reads, tests, workers
from tfrepro.run.cores import Cores
from tfrepro.run.plan import Job, Options
from tfrepro.run.sandbox import Sandbox, Sandboxes
from tfrepro.util import processes, reporter, settings
from tfrepro.util.errors import CannotRun, remedy_for
from tfrepro.util.scrubbing import anonymise
from tfrepro.util.text import digest, normalise, plural

# Raise it when a change to the worker could change an outcome: that empties the result cache.
_REVISION = 4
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
        self._known: dict[tuple[str | None, str, str], list[Observation]] = {}
        self._opened = False
        self._reuses = options.use_cache and options.repeat == 1

    def run(self, jobs: Sequence[Job]) -> Run:
        """One observation per job or per test, unless the run is interrupted."""
        processes.resume()
        self._run = Run()
        if not self._options.jobs and any(job.place.device == "gpu" for job in jobs):
            self._width = cuda.default_jobs()
            self._cores = Cores(self._width)
        versions = {job.place.tensorflow for job in jobs}
        if self._reuses:
            self._known = _latest(self._local.read(versions=versions), bool(self._options.tests))
        groups: dict[tuple[Place, tuple[str, ...]], list[Job]] = {}
        for job in jobs:
            if applies(job.case, job.place):
                groups.setdefault((job.place, job.case.packages), []).append(job)
            else:
                self._record(job, [self._observation(job, Result(outcome="not-applicable"))], False)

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
            once = len(jobs) * self._options.repeat == 1 and not self._options.tests
            with self._sandboxes.open(lock, once) as sandbox:
                if place.device == "gpu":
                    with self._cores.take(rank):
                        sandbox.probe(dict(self._options.env))
                reporter.note(f"running {plural(len(jobs), 'script')} on {lock.place}")
                self._run_all(rank, sandbox, jobs)
        except (CannotRun, OSError) as error:
            result = _not_run(error)
            cause = result.message.replace(":\n", ": ", 1).splitlines()[0]
            reporter.note(f"{place} was not run: {cause}")
            for job in jobs:
                self._record(job, [self._observation(job, result)])

    def _judge(self, job: Job, observation: Observation) -> Cell:
        return judge(job.repro, observation, self._baseline)

    def _confirms(self, job: Job, observation: Observation) -> bool:
        if job.accepts:
            return job.accepts(observation)
        cell = self._judge(job, observation)
        return cell.settled and cell.label in job.confirmable

    def _reuse(self, job: Job, lock: Lock) -> bool:
        known = self._known.get((*_owner(job), self._key(job, lock)), [])
        # The same job may have been asked for in other words, such as --env for a manifest's `env`.
        setup = self._baseline.setup(job.repro, job.case)
        rows = [
            replace(o, place=job.place, settings=self._settings(o.result), setup=setup)
            for o in known
        ]
        if not rows or not all(self._still_holds(job, row) for row in rows):
            return False
        self._run.cached.update(row.slot for row in rows)
        self._record(job, rows, new=[r.public() for r in rows] != [k.public() for k in known])
        return True

    def _still_holds(self, job: Job, row: Observation) -> bool:
        if row.result.outcome == "not-run" or not reads.unchanged(row.key.partition("-")[2]):
            return False
        if job.payload.whole_output and workers.is_cut(row.result.log):
            return False
        if row.mode == "forked" and not self._confirms(job, row):
            return False
        if tests.failed(row.result):  # the file that it missed may have been put beside it since
            trial = not_run.Trial(job.payload, row.result, job.place.device)
            if not not_run.judged(trial).measured:
                return False
        return not is_accident(row.result) or bool(self._judge(job, row).expected)

    def _key(self, job: Job, lock: Lock) -> str:
        device = job.place.device
        return digest(
            _REVISION,
            *job.payload.identity,
            lock.id,
            device,
            self._options.backend,
            self._sandboxes.backend.identity(device),
            sorted(script_variables(device).items()),
            settings.memory_limit(device),
        )

    def _run_all(self, rank: int, sandbox: Sandbox, jobs: list[Job]) -> None:
        if sum(job.may_fork for job in jobs) > 1:  # one import saves nothing for one script
            with self._cores.take(rank):
                sandbox.preload()
        with ThreadPoolExecutor(self._width + _IDLE_SCRIPTS) as pool:
            # An expected hang starts first, so that the wait overlaps the other scripts.
            ordered = sorted(jobs, key=lambda job: not _should_hang(job))
            list(pool.map(lambda job: self._job(rank, sandbox, job), ordered))

    def _job(self, rank: int, sandbox: Sandbox, job: Job) -> None:
        if sandbox.can_fork and job.may_fork:
            rows = self._observe(rank, sandbox, job, fork=True)
            if all(self._confirms(job, row) for row in rows):
                self._record(job, rows)
                return
        repeats: dict[str, list[Observation]] = {}
        for _ in range(self._options.repeat):
            for row in self._fresh(rank, sandbox, job):
                repeats.setdefault(row.case, []).append(row)
        now = _now()
        self._record(job, [replace(_as_one(job, same), time=now) for same in repeats.values()])

    def _fresh(self, rank: int, sandbox: Sandbox, job: Job) -> list[Observation]:
        rows = self._observe(rank, sandbox, job)
        if job.place.device == "gpu" and self._width > 1:
            # Scripts share the card, so a surprise may be a neighbour's doing.
            for cell in (self._judge(job, row) for row in rows):
                passed = cell.state in ("ok", "not-applicable")
                if cell.expected is False or (cell.expected is None and not passed):
                    return self._observe(rank, sandbox, job, alone=True)
        return rows

    def _observe(
        self, rank: int, sandbox: Sandbox, job: Job, *, fork: bool = False, alone: bool = False
    ) -> list[Observation]:
        """One observation, or one for each test."""
        payload = replace(job.payload, note_reads=self._reuses and not job.payload.self_contained)
        try:
            with self._cores.take(rank, self._width if alone else 1) as core:
                start = time.time_ns()
                # A script that waits on the GPU looks idle, and still has the card.
                on_idle = core.release if job.place.device == "cpu" else lambda: None
                done = sandbox.run(payload, fork=fork, on_idle=on_idle)
        except (CannotRun, OSError) as error:
            return [self._observation(job, _not_run(error))]
        key = f"{self._key(job, sandbox.lock)}-{reads.record(done.reads, start)}"
        return [
            replace(
                self._observation(job, _anonymous(job, test.result)),
                case=test.name or job.case.name,
                key=key,
                environment=done.environment,
                mode=done.mode,
                network=done.network,
                seconds=round(test.seconds, 2),
            )
            for test in done.tests or [tests.Test("", done.result, done.seconds)]
        ]

    def _observation(self, job: Job, result: Result) -> Observation:
        return Observation(
            repro=job.repro.name if job.repro else None,
            case=job.case.name,
            place=job.place,
            backend=self._options.backend,
            settings=self._settings(result),
            result=result,
            script=job.case.script_hash,
            setup=self._baseline.setup(job.repro, job.case),
            tfrepro=_version(),
            time=_now(),
        )

    def _settings(self, result: Result) -> tuple[str, ...]:
        """A limit chosen by the user is part of the result only when it was reached."""
        words = self._options.settings
        if self._options.timeout and result.outcome == "timeout":
            end = words.index("--") if self._options.arguments else len(words)
            return (*words[:end], "--timeout", f"{self._options.timeout:g}", *words[end:])
        return words

    def _record(self, job: Job, rows: list[Observation], new: bool = True) -> None:
        with self._recording:
            self._run.observations += rows
            stored = list(map(_with_a_short_log, rows)) if job.payload.whole_output else rows
            for store in filter(None, (self._local if new else None, self._results)):
                self._saving(lambda: store.add(stored))  # noqa: B023  (called at once)
            reporter.finished(f"{job.name} on {job.place.tensorflow}")

    def _saving(self, write: Callable[[], None]) -> None:
        """A full disk must not also cost the results that can still be shown."""
        try:
            write()
        except OSError as error:
            cause = f"some results could not be saved: {error}"
            self._run.unsaved = CannotRun(cause, remedy_for(error))


def _anonymous(job: Job, result: Result) -> Result:
    """A script may print what it was given. Only the words that name its symptom stay as is."""
    hidden = replace(result, message=anonymise(result.message), log=anonymise(result.log))
    symptom = match(job.repro, result)
    if not symptom or match(job.repro, hidden) == symptom:
        return hidden
    is_exception = result.outcome == "exception"
    text = normalise(result.message if is_exception else result.log)
    start, end = next(re.finditer(symptom.message or "", text)).span()
    kept = anonymise(text[:start]) + text[start:end] + anonymise(text[end:])
    return replace(hidden, message=kept) if is_exception else replace(hidden, log=kept)


def _with_a_short_log(row: Observation) -> Observation:
    first, *others = (replace(r, log=workers.for_storage(r.log)) for r in (row.result, *row.others))
    return replace(row, result=first, others=tuple(others))


_version = functools.cache(lambda: metadata.version("tfrepro"))


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _owner(job: Job) -> tuple[str | None, str]:
    return (job.repro.name if job.repro else None, "" if job.payload.per_test else job.case.name)


def _latest(
    stored: Sequence[Observation], per_test: bool
) -> dict[tuple[str | None, str, str], list[Observation]]:
    """What each job gave when it last ran. The tests of one run were stored with one time."""
    found: dict[tuple[str | None, str, str], dict[str, Observation]] = {}
    for item in stored:
        job = (item.repro, "" if per_test else item.case, item.key.partition("-")[0])
        rows = found.setdefault(job, {})
        first = next(iter(rows.values()), item)
        if (first.time, first.key) != (item.time, item.key):
            rows.clear()
        rows[item.case] = item
    return {job: list(rows.values()) for job, rows in found.items()}


def _as_one(job: Job, repeats: list[Observation]) -> Observation:
    """The first repeat, with each other outcome that was seen."""
    distinct: dict[str, Observation] = {}
    for repeat in [item for item in repeats if item.result.measured] or repeats:
        distinct.setdefault(label(job.repro, repeat.result), repeat)
    first, *others = distinct.values()
    return replace(first, others=tuple(other.result for other in others))


def _should_hang(job: Job) -> bool:
    name = expectation(job.case, job.place) or ""
    symptom = job.repro.symptoms.get(name) if job.repro else None
    return bool(symptom and symptom.timeout)


def _not_run(error: CannotRun | OSError) -> Result:
    if isinstance(error, OSError):
        error = CannotRun(f"could not use the cache: {error}", remedy_for(error))
    return Result(outcome="not-run", message=anonymise(str(error)))
