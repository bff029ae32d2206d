"""Runs jobs: reuse what is known, build each environment, observe, and store as results arrive."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Protocol

from tfrepro.envs import backends, cache, installers
from tfrepro.envs.backends import Sandbox, script_variables
from tfrepro.envs.locks import Lock, Locks, Spec
from tfrepro.model import Environment, Observation, Result, digest
from tfrepro.model.verdicts import applies, expectation, judge, label
from tfrepro.results.store import Store
from tfrepro.results.suite import Suite
from tfrepro.run import gpu, workers
from tfrepro.run.cores import Core, Cores
from tfrepro.run.plan import Job, Options
from tfrepro.util import processes, settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.text import plural, redact

# Raise it when a change to the worker could change an outcome: that empties the result cache.
_REVISION = 1
_IDLE_SCRIPTS = 8  # per environment: scripts that may sit waiting without holding a core


class Progress(Protocol):
    def note(self, text: str) -> None: ...

    def finished(self, name: str) -> None: ...


@dataclass
class Run:
    observations: list[Observation] = field(default_factory=list)
    cached: set[tuple[str, ...]] = field(default_factory=set)
    """The slots of the observations that were reused."""
    interrupted: bool = False
    unsaved: CannotRun | None = None


@dataclass(frozen=True)
class _Site:
    """An open environment. Lower ranks get cores first."""

    rank: int
    lock: Lock
    sandbox: Sandbox
    card: str


class Runner:
    def __init__(
        self, suite: Suite, options: Options, progress: Progress, results: Store | None = None
    ) -> None:
        self._options = options
        self._progress = progress
        self._local = suite.local
        self._results = results
        self._locks = Locks(suite.file("matrix/locks"), suite.matrix, progress.note)
        self._backend = backends.create(options.backend, suite.file, progress.note)
        self._cores = Cores(options.jobs)
        self._recording = threading.Lock()
        self._run = Run()
        self._known: dict[tuple[str | None, str, str], Observation] = {}
        self._opened = False

    def run(self, jobs: Sequence[Job]) -> Run:
        """One observation per job, unless the run is interrupted."""
        processes.resume()
        self._run = Run()
        versions = {job.version for job in jobs}
        if self._options.use_cache and self._options.repeat == 1:
            self._known = {(o.repro, o.case, o.key): o for o in self._local.read(versions)}
        groups: dict[Spec, list[Job]] = {}
        for job in jobs:
            if applies(job.case, job.version, job.device):
                groups.setdefault(self._spec(job), []).append(job)
            else:
                self._record(job, self._observation(job, Result(outcome="not-applicable")), False)

        # One environment more than can be kept busy, so that the next installs meanwhile.
        with ThreadPoolExecutor(min(self._options.jobs, 3) + 1) as pool:
            try:
                tasks = [
                    pool.submit(self._environment, rank, spec, group)
                    for rank, (spec, group) in enumerate(groups.items())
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

    def _spec(self, job: Job) -> Spec:
        return Spec(
            version=job.version,
            device=job.device,
            platform=self._backend.platform,
            packages=job.packages,
            deps=self._options.deps,
        )

    def _environment(self, rank: int, spec: Spec, jobs: list[Job]) -> None:
        try:
            self._backend.require(spec.device)
            lock = self._locks.get(spec)
            jobs = [job for job in jobs if not self._reuse(job, lock)]
            if not jobs:
                return
            self._opened = True
            with self._backend.open(lock) as sandbox:
                card = ""
                if spec.device == "gpu":
                    self._progress.note(f"probing the GPU with {spec}")
                    with self._cores.take(rank):
                        card = gpu.probe(sandbox, dict(self._options.env))
                self._progress.note(f"running {plural(len(jobs), 'script')} on {spec}")
                self._run_all(_Site(rank, lock, sandbox, card), jobs)
        except (CannotRun, OSError) as error:
            result = _not_run(error)
            self._progress.note(f"{spec} was not run: {result.message.splitlines()[0]}")
            for job in jobs:
                self._record(job, self._observation(job, result))

    def _reuse(self, job: Job, lock: Lock) -> bool:
        owner = job.repro.name if job.repro else None
        known = self._known.get((owner, job.case.name, self._key(job, lock)))
        if known is None or not known.result.measured:
            return False
        # A fork only ever confirms, and a surprising kill may have been this machine's doing.
        killed = known.result.outcome in ("timeout", "out-of-memory") or known.result.signal == 9
        if (known.mode == "forked" or killed) and not judge(job.repro, known).expected:
            return False
        if known.mode == "forked" and job.fresh:
            return False
        known = replace(known, variant=self._variant(known.result), setup=job.case.setup_hash)
        self._run.cached.add(known.slot)
        self._record(job, known, False)
        return True

    def _key(self, job: Job, lock: Lock) -> str:
        return digest(
            _REVISION,
            job.case.script_hash,
            lock.id,
            job.device,
            self._options.backend,
            self._backend.identity,
            sorted((script_variables(job.device) | dict(job.env)).items()),
            job.timeout,
            settings.memory_limit(job.device),
        )

    def _run_all(self, site: _Site, jobs: list[Job]) -> None:
        with contextlib.ExitStack() as stack:
            server = None
            # One import saves nothing for a single script.
            if site.sandbox.can_fork and sum(not job.fresh for job in jobs) > 1:
                with self._cores.take(site.rank), contextlib.suppress(CannotRun):
                    server = stack.enter_context(workers.start(site.sandbox, {}, preload=True))
                if server and not server.ready["preloaded"]:
                    server = None
            with ThreadPoolExecutor(self._options.jobs + _IDLE_SCRIPTS) as pool:
                # An expected hang starts first, so that the wait overlaps the other scripts.
                ordered = sorted(jobs, key=lambda job: not _should_hang(job))
                list(pool.map(lambda job: self._job(site, job, server), ordered))

    def _job(self, site: _Site, job: Job, server: workers.Worker | None) -> None:
        if server and not job.fresh:
            with self._cores.take(site.rank) as core:
                observation = self._observe(site, job, server, core)
            if judge(job.repro, observation).expected:
                self._record(job, observation)
                return
        repeats = [self._fresh(site, job) for _ in range(self._options.repeat)]
        distinct: dict[str, Observation] = {}
        for repeat in [item for item in repeats if item.result.measured] or repeats:
            distinct.setdefault(label(job.repro, repeat.result), repeat)
        first, *others = distinct.values()
        self._record(job, replace(first, others=tuple(other.result for other in others)))

    def _fresh(self, site: _Site, job: Job) -> Observation:
        try:
            with (
                self._cores.take(site.rank) as core,
                workers.start(site.sandbox, dict(job.env)) as worker,
            ):
                return self._observe(site, job, worker, core)
        except (CannotRun, OSError) as error:
            return self._observation(job, _not_run(error))

    def _observe(self, site: _Site, job: Job, worker: workers.Worker, core: Core) -> Observation:
        script = workers.Script(
            name=job.case.name,
            source=job.case.source,
            timeout=job.timeout,
            memory=settings.memory_limit(job.device),
        )
        # A script that waits on the GPU looks idle, and still has the card.
        result, seconds = worker.run(script, core.release if job.device == "cpu" else lambda: None)
        ready = worker.ready
        return replace(
            self._observation(job, result),
            key=self._key(job, site.lock),
            environment=Environment(
                python=ready["python"],
                platform=ready["platform"],
                packages=ready["packages"],
                lock=site.lock.id,
                gpu=site.card,
            ),
            mode="forked" if ready["preloaded"] else "fresh",
            network=ready["network"],
            seconds=round(seconds, 2),
        )

    def _observation(self, job: Job, result: Result) -> Observation:
        return Observation(
            repro=job.repro.name if job.repro else None,
            case=job.case.name,
            tensorflow=job.version,
            device=job.device,
            backend=self._options.backend,
            variant=self._variant(result),
            result=result,
            script=job.case.script_hash,
            setup=job.case.setup_hash,
            time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        )

    def _variant(self, result: Result) -> str:
        """A limit chosen by the user is part of the result only when it was reached."""
        flags = [self._options.variant]
        if self._options.timeout and result.outcome == "timeout":
            flags.append(f"--timeout {self._options.timeout:g}")
        return " ".join(filter(None, flags))

    def _record(self, job: Job, observation: Observation, new: bool = True) -> None:
        with self._recording:
            self._run.observations.append(observation)
            for store in filter(None, (self._local if new else None, self._results)):
                self._saving(lambda: store.add([observation]))  # noqa: B023  (called at once)
            self._progress.finished(f"{job.name} on {job.version}")

    def _saving(self, write: Callable[[], None]) -> None:
        """A full disk must not also cost the results that can still be shown."""
        try:
            write()
        except OSError as error:
            self._run.unsaved = CannotRun(
                f"some results could not be saved: {error}", installers.DISK_REMEDY
            )


def _should_hang(job: Job) -> bool:
    name = expectation(job.case, job.version, job.device) or ""
    symptom = job.repro.symptoms.get(name) if job.repro else None
    return bool(symptom and symptom.timeout)


def _not_run(error: CannotRun | OSError) -> Result:
    if isinstance(error, OSError):
        error = installers.failure("use the cache", str(error))
    return Result(outcome="not-run", message=redact(str(error)))
