"""Finds where each companion starts and stops working on a release, and publishes each pair."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tfrepro.catalog import scripts
from tfrepro.installs.companions import FOLDER, Companion, Companions, pair_of
from tfrepro.installs.facts import Facts, Target
from tfrepro.model.observations import Observation
from tfrepro.model.payloads import Payload
from tfrepro.model.places import LOCKED_PLATFORM, Place, in_releases, minor_of, version_key
from tfrepro.results import evidence
from tfrepro.results.suite import Suite
from tfrepro.run.plan import Job, Options
from tfrepro.run.runner import Runner
from tfrepro.util import reporter

_TIMEOUT = 600.0
# Where to look for a version that works, from that of the release's day. A companion may have
# dropped TensorFlow long before that day.
_STEPS_TO_A_START = (0, -1, 1, -2, 2, -4, -6, -8, -16, -32)


def missing(suite: Suite, releases: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Each release and companion whose search is unfinished. By default, on each minor."""
    if not (suite.root / FOLDER).is_dir():
        return []
    search = PairSearch(suite)
    return [
        (tensorflow, package)
        for tensorflow in releases or [patches[-1] for patches in suite.matrix.minors.values()]
        for package in search.companions.listed
        if search.next_place(tensorflow, package)
    ]


def measure(suite: Suite, searches: Sequence[tuple[str, str]], options: Options) -> list[Place]:
    """Finish the searches that `missing` gave. Returns the places that could not be run.

    The searches of one release take each step together, so that they share the cores.
    """
    search = PairSearch(suite)
    for tensorflow in dict.fromkeys(release for release, _ in searches):
        packages = [package for release, package in searches if release == tensorflow]
        while steps := {at: p for p in packages if (at := search.next_place(tensorflow, p))}:
            search.run(steps, options)
    return search.not_run


def outwards(versions: Sequence[str], own: str, works: Callable[[str], bool]) -> None:
    """Try versions until those on both sides of the boundaries around `own` have been tried.

    The newest is always tried, because that is the one that pip gives people.
    """
    near = (versions.index(own) + step for step in _STEPS_TO_A_START)
    start = next((i for i in near if 0 <= i < len(versions) and works(versions[i])), None)
    for side in () if start is None else (versions[start::-1], versions[start:]):
        good, bad, stride = 0, len(side), 1
        while bad - good > 1:
            unbounded = bad == len(side)
            probe = min(good + stride, bad - 1) if unbounded else (good + bad) // 2
            good, bad = (probe, bad) if works(side[probe]) else (good, probe)
            stride *= 3
    works(versions[-1])


class PairSearch:
    """A search is replayed on the published pairs, up to the first one that it lacks."""

    def __init__(self, suite: Suite) -> None:
        self._suite, self._facts = suite, Facts(suite)
        self.companions = Companions(suite.root / FOLDER)
        self._kept = {_key(item.place): item for item in self.companions.observations}
        self.not_run: list[Place] = []

    def next_place(self, tensorflow: str, package: str) -> Place | None:
        """A listed pair that is stale or is to be tried again, or else the search's next step."""
        companion, lacked = self.companions.listed[package], list[Place]()
        for item in self._kept.values():
            if (item.place.tensorflow, item.repro) == (tensorflow, package):
                self._works(item.place, companion, lacked)

        def works(version: str) -> bool:
            build = [f"tensorflow=={tensorflow}"] if companion.compiled else []
            place = Place(tensorflow, pins=(f"{package}=={version}", *build))
            return self._works(place, companion, lacked)

        versions, own = self._candidates(tensorflow, package)
        if versions and in_releases(companion.releases, tensorflow):
            outwards(versions, own, works)
        return next(iter(lacked), None)

    def run(self, steps: dict[Place, str], options: Options) -> None:
        """Run each place's companion there, and publish."""
        run = Runner(self._suite, options).run(list(self._jobs(steps)))
        for item in run.observations:
            if not item.result.measured or item.result.outcome in ("timeout", "out-of-memory"):
                self.not_run.append(item.place)
                continue
            public = replace(evidence.public(None, item), repro=steps[item.place])
            self._kept[_key(item.place)] = public
            pair = pair_of(public)
            reporter.note(f"{item.place}: {'works' if pair.works else pair.error}")
        self.companions.store.publish(self._kept.values())
        if run.interrupted:
            raise KeyboardInterrupt

    def _jobs(self, steps: dict[Place, str]) -> Iterable[Job]:
        for place, package in steps.items():
            case = scripts.load(self.companions.listed[package].script)
            payload = Payload(name=case.name, source=case.source, timeout=_TIMEOUT)
            yield Job(repro=None, case=case, place=place, payload=payload)

    def _works(self, place: Place, companion: Companion, lacked: list[Place]) -> bool:
        """A pair that fails is tried again with what it needs and does not declare."""
        item: Observation | None = self._kept.get(_key(place))
        if item is None or not self.companions.is_current(item):
            lacked += [] if place in self.not_run else [place]
            return False
        if item.result.outcome == "ok":
            return True
        needs = [*self.companions.lacking(companion.name, item.result), *self._misfits(item)]
        more = [need for need in needs if need not in place.pins]
        again = replace(place, pins=(*place.pins, *more))
        return bool(more) and self._works(again, companion, lacked)

    def _misfits(self, item: Observation) -> Iterable[str]:
        """The right version of each other companion that came along in a wrong one.

        That happens where the one that is made for a release came out after the release's day.
        """
        pair = pair_of(item)
        target = Target(pair.tensorflow, pair.python, LOCKED_PLATFORM)
        for other in pair.installed.keys() & self.companions.listed.keys() - {pair.package}:
            right = self._facts.made_for(target, other)
            if right and minor_of(right) != minor_of(pair.installed[other]):
                yield f"{other}=={right}"

    def _candidates(self, tensorflow: str, package: str) -> tuple[list[str], str]:
        """The last patch of each minor that has a wheel there, and the release's own."""
        lock = self._suite.locks.get(Place(tensorflow))
        installable = self.companions.listed[package].installable.get(lock.python, "")
        releases = [
            release
            for release in self._facts.wheels[package].values()
            if not release.yanked and release.installs_on(lock.python, LOCKED_PLATFORM)
            if in_releases(installable, release.version)
        ]
        if not releases:
            return [], ""
        target = Target(tensorflow, lock.python, LOCKED_PLATFORM)
        own = lock.pins.get(package) or self._facts.made_for(target, package)
        own = own or self._facts.of_its_day(target, package) or releases[0].version
        last = {minor_of(release.version): release.version for release in releases}
        return sorted({*last.values(), own}, key=version_key), own


def _key(place: Place) -> tuple[str, frozenset[str]]:
    return place.tensorflow, frozenset(place.pins)
