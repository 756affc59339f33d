"""Choosing between a method's plain loop, which is ready at once, and its compiled one.

Nobody waits for the compiler. Work starts plain; once there is enough of it, another process fills the cache,
and the work changes over when that is done.
"""

import atexit
import logging
import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache as cached
from functools import partial
from time import perf_counter

import numpy as np

from tdlab.learning import cache
from tdlab.learning.algorithm import Algorithm
from tdlab.learning.loop import Goal, Loop, make_loop
from tdlab.learning.workspace import Workspace

# Seconds to take a loop from the cache: with numba still to load, and after.
FIRST_LOAD, NEXT_LOAD = 0.5, 0.05
_plain = cached(make_loop)
_log = logging.getLogger("tdlab")


@dataclass
class Compiled:
    """What has been compiled. A loop is the same whoever asked for it, so engines may share these."""

    loops: dict[Algorithm, Loop] = field(default_factory=dict)
    failures: dict[Algorithm, str] = field(default_factory=dict)  # these run plain
    helpers: dict[Algorithm, subprocess.Popen[bytes]] = field(default_factory=dict)
    plain_seconds: dict[Algorithm, float] = field(default_factory=lambda: defaultdict(float))


_IN_THIS_PROCESS = Compiled()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def compiler_process(
    algorithms: Sequence[Algorithm], unhurried: bool, output: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Fills the cache, printing a line as each method is done.

    An `unhurried` one gives way to other work, and ends when this process does. Any other finishes, even
    after the job that wanted it: or a job of middling length would run plain every time.
    """
    command = [sys.executable, "-P", "-m", "tdlab.methods", *(algorithm.key for algorithm in algorithms)]
    quiet, flags = subprocess.DEVNULL, 0
    if sys.platform == "win32" and unhurried:
        flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS
    child = subprocess.Popen(
        command, bufsize=0, stdin=quiet, stdout=output, stderr=quiet, creationflags=flags
    )
    if unhurried:
        atexit.register(child.kill)
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, child.pid, max(10, os.getpriority(os.PRIO_PROCESS, 0)))
    return child


@dataclass(frozen=True, eq=False)
class Engine:
    """Runs loops, and has a method compiled once there is enough work. Whoever makes a lab gives it one."""

    in_background: bool = False  # for an app, which may not wait even for the cache
    uses_helper: bool = True  # whether compiling is done by another process
    rest: float = 0.0  # seconds to rest for each second of long work, where the machine is shared
    cores: int = field(default_factory=_cores)
    compiled: Compiled = field(default_factory=lambda: _IN_THIS_PROCESS)
    _loading: list[Algorithm] = field(default_factory=list, init=False)
    _warmed: set[Algorithm] = field(default_factory=set, init=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    @property
    def loading(self) -> bool:
        """Whether a thread is reading the cache, and needs its turn."""
        return bool(self._loading)

    def is_fast(self, algorithm: Algorithm) -> bool:
        return algorithm in self.compiled.loops

    def is_coming(self, algorithm: Algorithm) -> bool:
        """Whether it is plain for now, and can be compiled."""
        known = algorithm in self.compiled.loops or algorithm in self.compiled.failures
        return not known and cache.compiler_file() is not None

    def run(self, workspace: Workspace, goal: Goal) -> None:
        if workspace.feed:
            workspace.feed.run(workspace, goal, partial(self._loop, workspace))
        else:
            self._loop(workspace, goal)

    def _loop(self, workspace: Workspace, goal: Goal) -> None:
        with workspace.caller.running(quietly=self.in_background) if workspace.caller else nullcontext():
            if loop := self.compiled.loops.get(workspace.algorithm):
                loop(*workspace.arguments(goal))
            else:
                began = perf_counter()
                with np.errstate(all="ignore"):  # estimates may overflow
                    _plain(workspace.algorithm)(*workspace.plain_arguments(goal))
                self.compiled.plain_seconds[workspace.algorithm] += perf_counter() - began
        workspace.catch_up_estimates()

    def expect(self, algorithms: Sequence[Algorithm], to_come: float | None) -> None:
        """So many seconds of plain work are to come. If that is not known, the past is the guide."""
        spent, loaded = self.compiled.plain_seconds, bool(self.compiled.loops)
        own, total = sum(spent[algorithm] for algorithm in algorithms), sum(list(spent.values()))
        if to_come is not None:
            own = total = to_come
        if own > NEXT_LOAD and (loaded or self.in_background or total > FIRST_LOAD):
            self.request(algorithms)

    def request(self, algorithms: Sequence[Algorithm]) -> None:
        """Take those that are in the cache, and have the rest put there. Ask again for those."""
        with self._lock:
            wanted = [a for a in dict.fromkeys(algorithms) if self.is_coming(a) and a not in self._loading]
            self._start_helper(wanted, unhurried=False)
            helpers = self.compiled.helpers
            ready = [a for a in wanted if a not in helpers or helpers[a].poll() is not None or cache.has(a)]
            if self.in_background and ready:
                if not self._loading:
                    threading.Thread(target=self._load_all, daemon=True).start()
                self._loading.extend(ready)
            else:
                self.compile(*ready)

    def warm(self, algorithms: Sequence[Algorithm]) -> None:
        """Fill the cache for work that may come. Nothing is loaded here."""
        new = [a for a in dict.fromkeys(algorithms) if a not in self._warmed and self.is_coming(a)]
        with self._lock:
            if new and all(helper.poll() is not None for helper in self.compiled.helpers.values()):
                self._warmed.update(new)
                self._start_helper(new, unhurried=True)

    def _start_helper(self, algorithms: Sequence[Algorithm], unhurried: bool) -> None:
        missing = [a for a in algorithms if a not in self.compiled.helpers and not cache.has(a)]
        if missing and self.uses_helper and cache.is_usable():
            with suppress(OSError):  # then this process does it
                self.compiled.helpers |= dict.fromkeys(missing, compiler_process(missing, unhurried))

    def compile(self, *algorithms: Algorithm) -> None:
        """Here and now, however long it takes."""
        for algorithm in filter(self.is_coming, algorithms):
            try:
                from tdlab.learning.compiler import compile_loop

                self.compiled.loops[algorithm] = compile_loop(algorithm)
            except Exception as error:  # whatever ails the compiler, the plain loop gives the same results
                self.compiled.failures[algorithm] = why = f"{type(error).__name__}: {error}"
                if not self.in_background:
                    cause = why.splitlines()[0]
                    _log.warning("%s could not be compiled, so it runs slowly. %s", algorithm.name, cause)

    def _load_all(self) -> None:
        while True:
            with self._lock:
                algorithm = self._loading[0]
            self.compile(algorithm)
            with self._lock:
                del self._loading[0]
                if not self._loading:
                    return
