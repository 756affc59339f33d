"""Stopping a user's Python code that never returns, in whichever thread it runs."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

SECONDS_BETWEEN_CHECKS = 0.05


class NeverReturned(BaseException):
    """Raised inside code that has run too long. It is not an Exception, so it is seldom caught."""


@dataclass
class _TimeLimit:
    file: str
    checks_allowed: int  # without any progress
    read_progress: Callable[[], object]
    last_progress: object = None
    checks_without_progress: int = 0


class _Watchdog:
    """One background thread, which checks the time limits of all the others."""

    def __init__(self) -> None:
        self._limits: dict[int, _TimeLimit] = {}  # by thread
        self._has_work = threading.Event()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def add(self, thread: int, limit: _TimeLimit) -> None:
        with self._lock:
            self._limits[thread] = limit
            self._has_work.set()
            if not (self._thread and self._thread.is_alive()):  # A forked process has lost the thread.
                self._thread = threading.Thread(target=self._check_for_ever, daemon=True)
                self._thread.start()

    def remove(self, thread: int) -> None:
        with self._lock:
            del self._limits[thread]

    def _check_for_ever(self) -> None:
        while self._has_work.wait():
            time.sleep(SECONDS_BETWEEN_CHECKS)
            with self._lock:
                if not self._limits:
                    self._has_work.clear()
                for thread, limit in self._limits.items():
                    _check(thread, limit)


_WATCHDOG = _Watchdog()


@contextmanager
def time_limit(
    file: str, seconds: float, read_progress: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Raise NeverReturned inside the code of `file`, if `read_progress` gives one value for this long."""
    thread = threading.get_ident()
    _WATCHDOG.add(thread, _TimeLimit(file, round(seconds / SECONDS_BETWEEN_CHECKS), read_progress))
    try:
        yield
    finally:
        _WATCHDOG.remove(thread)


def _check(thread: int, limit: _TimeLimit) -> None:
    """Interrupt the thread if it has passed its limit and is running the user's code."""
    progress = limit.read_progress()
    if progress == limit.last_progress:
        limit.checks_without_progress += 1
    else:
        limit.checks_without_progress = 0
    limit.last_progress = progress
    if limit.checks_without_progress >= limit.checks_allowed and _is_running_file(thread, limit.file):
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(NeverReturned))


def _is_running_file(thread: int, file: str) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(frame.f_code.co_filename == file for frame, _ in frames)
