"""Work that takes longer than a key should, done a slice at a time."""

from collections.abc import Callable, Generator, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from time import perf_counter
from typing import Any

_WORKER = ThreadPoolExecutor(1)


def aside[Result, Other](work: Callable[[], Result], meanwhile: Other) -> Generator[Other, None, Result]:
    """For work that cannot be sliced, such as a linear solve: a thread does it, while this yields."""
    future = _WORKER.submit(work)
    try:
        while not wait([future], 0.004).done:
            yield meanwhile
    finally:
        future.cancel()
    return future.result()


class Job[Result]:
    """An iterator whose latest item is its answer so far."""

    def __init__(self, steps: Iterator[Result], label: str = "") -> None:
        self._steps, self.label = steps, label
        self.latest: Result | None = None
        self.done = False

    def work(self, seconds: float) -> bool:
        """True if there is anything new."""
        before = self.latest
        deadline, self.done = perf_counter() + seconds, True  # an error ends it too
        for latest in self._steps:
            self.latest = latest
            if perf_counter() > deadline:
                self.done = False
                break
        return self.done or self.latest is not before

    def stop(self) -> None:
        self.done = True
        if isinstance(self._steps, Generator):
            self._steps.close()


class Findings:
    """What pages have asked to be worked out, kept for as long as the lab stays as it is."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._about: object = None

    def ask[Result](
        self, about: object, key: Hashable, start: Callable[[], Iterator[Result]], seconds: float
    ) -> Job[Result]:
        if about != self._about:
            self._jobs, self._about = {}, about
        if key not in self._jobs:
            self._jobs[key] = Job(start())
            self._jobs[key].work(seconds)
        return self._jobs[key]

    @property
    def unfinished(self) -> Job[Any] | None:
        return next((job for job in self._jobs.values() if not job.done), None)
