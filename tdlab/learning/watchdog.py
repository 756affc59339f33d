"""Stopping somebody's Python that never returns, in whichever thread it runs."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

TICK = 0.05  # seconds


class NeverReturned(BaseException):
    """Not an Exception, so that the code that it stops is unlikely to catch it."""


@dataclass
class _Watch:
    file: str
    ticks: int
    progress: Callable[[], object]
    seen: object = None
    still: int = 0


_watches: dict[int, _Watch] = {}
_wanted, _lock = threading.Event(), threading.Lock()
_dog: list[threading.Thread] = []


@contextmanager
def watched(file: str, seconds: float, progress: Callable[[], object] = int) -> Iterator[None]:
    """Raise NeverReturned within the code of `file`, if `progress` stays the same for this long."""
    thread = threading.get_ident()
    with _lock:
        _watches[thread] = _Watch(file, round(seconds / TICK), progress)
        _wanted.set()
        if not (_dog and _dog[0].is_alive()):  # a forked process has lost it
            _dog[:] = [threading.Thread(target=_keep_watch, daemon=True)]
            _dog[0].start()
    try:
        yield
    finally:
        with _lock:
            del _watches[thread]


def _keep_watch() -> None:
    while _wanted.wait():
        time.sleep(TICK)
        with _lock:
            if not _watches:
                _wanted.clear()
            for thread, watch in _watches.items():
                now = watch.progress()
                watch.seen, watch.still = now, watch.still + 1 if now == watch.seen else 0
                if watch.still >= watch.ticks and _is_in(thread, watch.file):
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread), ctypes.py_object(NeverReturned)
                    )


def _is_in(thread: int, file: str) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(frame.f_code.co_filename == file for frame, _ in frames)
