"""Hands out the machine's cores."""

import contextlib
import heapq
import itertools
import threading
from collections.abc import Callable

from tfrepro.util import processes


class Cores:
    """A semaphore that serves the lowest rank first, so that one environment finishes soon."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._changed = threading.Condition()
        self._waiting: list[tuple[int, int]] = []
        self._arrivals = itertools.count()

    def take(self, rank: int, count: int = 1) -> "Core":
        with self._changed:
            ticket = (rank, next(self._arrivals))
            heapq.heappush(self._waiting, ticket)
            self._changed.wait_for(lambda: self._free >= count and self._waiting[0] == ticket)
            heapq.heappop(self._waiting)
            self._free -= count
            self._changed.notify_all()
        core = Core(lambda: self._give_back(count))
        try:
            processes.check()
        except processes.Stopped:
            core.release()
            raise
        return core

    def _give_back(self, count: int) -> None:
        with self._changed:
            self._free += count
            self._changed.notify_all()


class Core(contextlib.AbstractContextManager["Core"]):
    """Held to the end of the block, or until `release` when its script stops using it."""

    def __init__(self, give_back: Callable[[], None]) -> None:
        self._give_back = [give_back]

    def release(self) -> None:
        if self._give_back:
            self._give_back.pop()()

    def __exit__(self, *_: object) -> None:
        self.release()
