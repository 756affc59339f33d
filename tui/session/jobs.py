"""Work that takes longer than a key should, and so is done a slice at a time."""

from collections.abc import Callable, Generator, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from enum import Enum, auto
from time import perf_counter
from typing import Any

from tdlab.errors import InputError

THREAD_POLL_SECONDS = 0.004
_THREAD = ThreadPoolExecutor(1)


def run_in_thread[Result, Other](
    work: Callable[[], Result], meanwhile: Other
) -> Generator[Other, None, Result]:
    """Yield `meanwhile` until a thread has done the work, and then return its result.

    This is for work that cannot be divided into slices, such as solving a linear system.
    """
    future = _THREAD.submit(work)
    try:
        while not wait([future], THREAD_POLL_SECONDS).done:
            yield meanwhile
    finally:
        future.cancel()
    return future.result()


class Calculation[Result]:
    """An iterator that is advanced in slices. Its latest item is its answer so far."""

    def __init__(self, steps: Iterator[Result]) -> None:
        self._steps = steps
        self.latest: Result | None = None
        self.done = False

    def work(self, seconds: float) -> bool:
        """Advance for about this long, and return whether there is anything new to show."""
        previous = self.latest
        deadline = perf_counter() + seconds
        self.done = True  # This stands if the iterator ends or raises an error.
        for latest in self._steps:
            self.latest = latest
            if perf_counter() > deadline:
                self.done = False
                break
        return self.done or self.latest is not previous

    def stop(self) -> None:
        self.done = True
        if isinstance(self._steps, Generator):
            self._steps.close()


class CalculationCache:
    """The calculations that pages have asked for as they draw. A change of subject drops them."""

    def __init__(self) -> None:
        self._calculations: dict[Hashable, Calculation[Any]] = {}
        self._subject: object = None

    def get[Result](
        self, subject: object, key: Hashable, start: Callable[[], Iterator[Result]], seconds: float
    ) -> Calculation[Result]:
        """Return the calculation with this key. If it is new, start it and work on it for `seconds`."""
        if subject != self._subject:
            self._calculations = {}
            self._subject = subject
        if key not in self._calculations:
            self._calculations[key] = Calculation(start())
            self._calculations[key].work(seconds)
        return self._calculations[key]

    @property
    def unfinished(self) -> Calculation[Any] | None:
        """The first calculation that still has work to do."""
        return next((each for each in self._calculations.values() if not each.done), None)


class Delays(Enum):
    """Which keys wait for a job to finish. Escape and the keys that quit never do."""

    NO_KEYS = auto()
    LAB_KEYS = auto()  # These are the keys that move or tune the lab.
    ALL_KEYS = auto()


@dataclass(frozen=True, eq=False)
class JobKind:
    activity: str  # What the header says meanwhile, such as "solving".
    delays: Delays = Delays.NO_KEYS


SOLVING = JobKind("solving", Delays.LAB_KEYS)
SEARCHING = JobKind("searching", Delays.LAB_KEYS)
DRAWING = JobKind("drawing", Delays.ALL_KEYS)  # Any key might change the picture.
TURNING_PAGE = JobKind("preparing", Delays.ALL_KEYS)
ADDING_PAGE = JobKind("checking the page", Delays.ALL_KEYS)
FINDING_ANSWER = JobKind("finding the answer")
EXPORTING = JobKind("writing")


class Job(Calculation[float]):
    """Long work that the user has asked for. It yields the fraction done."""

    def __init__(self, kind: JobKind, steps: Iterator[float]) -> None:
        super().__init__(steps)
        self.kind = kind


class JobRunner:
    """Runs one job at a time."""

    def __init__(self) -> None:
        self.current: Job | None = None
        self.waiting_keys = 0  # How many keys have been typed, and wait for the job or for a replay.

    def is_running(self, kind: JobKind) -> bool:
        return self.current is not None and self.current.kind is kind

    def start(self, kind: JobKind, steps: Iterator[float]) -> None:
        if self.current:
            raise InputError(f"Still {self.current.kind.activity}. Wait for it, or press escape to stop.")
        self.current = Job(kind, steps)

    def stop(self) -> None:
        job, self.current = self.current, None
        if job:
            job.stop()

    def work(self, seconds: float) -> bool:
        """Advance the job for about this long, and return whether there is anything new to show."""
        job = self.current
        assert job
        self.current = None  # The job's last act may be to start another, and an error must end it.
        has_news = job.work(seconds)
        if not job.done:
            self.current = job
        return has_news

    def count_waiting_keys(self, count: int) -> None:
        self.waiting_keys = count
