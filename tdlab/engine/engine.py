"""Choosing between an algorithm's plain loop, which is ready at once, and its compiled one.

Nobody waits for the compiler. A job starts as ordinary Python. Once there is enough work, another process
compiles the loop into the cache, and the job changes over when that is done.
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
from functools import partial
from time import perf_counter

import numpy as np

from tdlab.engine import cache
from tdlab.engine.rule_checker import check_rule
from tdlab.errors import MethodError
from tdlab.learning.environment import NO_SCRIPT, Script
from tdlab.learning.episodes import Transition
from tdlab.learning.loop import Limits, Loop, make_loop
from tdlab.learning.method import Algorithm
from tdlab.learning.workspace import Workspace

# Roughly how long it takes to load a loop from the cache. The first load also imports numba.
SECONDS_FOR_FIRST_LOAD = 0.5
SECONDS_FOR_LATER_LOAD = 0.05
LOW_PRIORITY = 10  # as `nice` counts it

_logger = logging.getLogger("tdlab")


@dataclass
class Loops:
    """The loops that have been made so far. A loop is the same whoever asks, so engines can share these."""

    plain: dict[Algorithm, Loop] = field(default_factory=dict)
    compiled: dict[Algorithm, Loop] = field(default_factory=dict)
    failures: dict[Algorithm, Exception] = field(default_factory=dict)  # why each could not be compiled
    processes: dict[Algorithm, subprocess.Popen[bytes]] = field(default_factory=dict)  # that compile them
    plain_seconds: dict[Algorithm, float] = field(default_factory=lambda: defaultdict(float))  # spent so far


_SHARED_LOOPS = Loops()


def start_compiler_process(
    algorithms: Sequence[Algorithm], is_optional: bool, output: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Start a process that compiles these into the cache, and prints a line as each one is done.

    If the work `is_optional`, the process has a low priority and ends when this one does. Otherwise it
    finishes even if the job that wanted it is over, or a job of middling length would run plain every time.
    """
    command = [sys.executable, "-P", "-m", "tdlab.engine", *(algorithm.key for algorithm in algorithms)]
    flags = 0
    if sys.platform == "win32" and is_optional:
        flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS
    process = subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.DEVNULL,
        creationflags=flags,
    )
    if is_optional:
        atexit.register(process.kill)
        if sys.platform != "win32":
            our_priority = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, process.pid, max(LOW_PRIORITY, our_priority))
    return process


@dataclass(frozen=True, eq=False)
class Engine:
    """Runs loops, and has them compiled once there is enough work. Whoever makes a lab gives it an engine."""

    in_background: bool = False  # True for an app, which must not wait even for the cache
    may_compile: bool = True  # This is False for a process that would end before compiling had paid off.
    uses_compiler_process: bool = True  # If it is False, compiling is done in this process.
    rest: float = 0.0  # seconds to rest for each second of long work, where the machine is shared
    cores: int = field(default_factory=lambda: os.process_cpu_count() or 1)
    loops: Loops = field(default_factory=lambda: _SHARED_LOOPS)
    _load_queue: list[Algorithm] = field(default_factory=list, init=False)
    _prepared: set[Algorithm] = field(default_factory=set, init=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    @property
    def is_loading(self) -> bool:
        """Whether a thread is loading from the cache, and so needs a share of the interpreter."""
        return bool(self._load_queue)

    def is_compiled(self, algorithm: Algorithm) -> bool:
        return algorithm in self.loops.compiled

    def can_be_compiled(self, algorithm: Algorithm) -> bool:
        """Return whether the algorithm runs plain for now, but could run compiled."""
        if algorithm in self.loops.compiled or algorithm in self.loops.failures:
            return False
        return self.may_compile and algorithm.is_compilable and cache.numba_file() is not None

    # Running.

    def run(self, workspace: Workspace, limits: Limits, script: Script = NO_SCRIPT) -> None:
        """Learn until one of the limits is reached. A feed may return sooner, so check the progress."""
        if workspace.feed:
            workspace.feed.run(workspace, limits, script, partial(self._call_loop, workspace))
        else:
            self._call_loop(workspace, limits, script)

    def _call_loop(self, workspace: Workspace, limits: Limits, script: Script) -> None:
        caller = workspace.caller
        compiled_loop = self.loops.compiled.get(workspace.algorithm)
        workspace.forget_estimates()
        with caller.running(quietly=self.in_background) if caller else nullcontext():
            if compiled_loop:
                compiled_loop(*workspace.arguments(), limits, script)
            else:
                self._call_plain_loop(workspace, limits, script)

    def _call_plain_loop(self, workspace: Workspace, limits: Limits, script: Script) -> None:
        algorithm = workspace.algorithm
        failure = self.loops.failures.get(algorithm)
        if isinstance(failure, MethodError):
            raise failure
        if algorithm not in self.loops.plain:
            if algorithm.is_compilable:
                check_rule(algorithm.rule.function, _example_arguments(workspace))
            self.loops.plain[algorithm] = make_loop(algorithm)

        began = perf_counter()
        with np.errstate(all="ignore"):  # Estimates may overflow.
            self.loops.plain[algorithm](*workspace.plain_arguments(), limits, script)
        self.loops.plain_seconds[algorithm] += perf_counter() - began

    # Compiling.

    def expect_work(self, algorithms: Sequence[Algorithm], seconds: float | None) -> None:
        """Request these algorithms if this much plain work makes that worthwhile.

        If `seconds` is not known, the time that has been spent so far is the guide.
        """
        if seconds is None:
            spent = self.loops.plain_seconds
            for_these = sum(spent[algorithm] for algorithm in algorithms)
            for_all = sum(list(spent.values()))  # The list is a copy, since another thread may add a key.
        else:
            for_these = for_all = seconds
        is_numba_affordable = self.loops.compiled or self.in_background or for_all > SECONDS_FOR_FIRST_LOAD
        if for_these > SECONDS_FOR_LATER_LOAD and is_numba_affordable:
            self.request(algorithms)

    def request(self, algorithms: Sequence[Algorithm]) -> None:
        """Load those that are in the cache, and start compiling the rest. A later request will load those."""
        with self._lock:
            wanted = [
                algorithm
                for algorithm in dict.fromkeys(algorithms)
                if self.can_be_compiled(algorithm) and algorithm not in self._load_queue
            ]
            self._start_compiling(wanted, is_optional=False)
            ready = [algorithm for algorithm in wanted if not self._is_being_compiled(algorithm)]
            if not self.in_background:
                self.compile(*ready)
            elif ready:
                if not self._load_queue:
                    threading.Thread(target=self._load_queued, daemon=True).start()
                self._load_queue.extend(ready)

    def prepare(self, algorithms: Sequence[Algorithm]) -> None:
        """Fill the cache for work that may come, unless a compiler is already busy. Nothing is loaded."""
        new = [
            algorithm
            for algorithm in dict.fromkeys(algorithms)
            if algorithm not in self._prepared and self.can_be_compiled(algorithm)
        ]
        with self._lock:
            if new and all(process.poll() is not None for process in self.loops.processes.values()):
                self._prepared.update(new)
                self._start_compiling(new, is_optional=True)

    def compile(self, *algorithms: Algorithm) -> None:
        """Load or compile these in this thread, however long it takes."""
        for algorithm in filter(self.can_be_compiled, algorithms):
            try:
                # This is imported here, so that a broken install of numba is caught too.
                from tdlab.engine.compiler import compile_loop

                self.loops.compiled[algorithm] = compile_loop(algorithm)
            except MethodError as error:
                self.loops.failures[algorithm] = error
                if not self.in_background:
                    raise
            except (
                Exception
            ) as error:  # The fault is not the method's, and the plain loop gives the same results.
                self.loops.failures[algorithm] = error
                if not self.in_background:
                    cause = f"{type(error).__name__}: {error}".splitlines()[0]
                    _logger.warning(
                        "%s could not be compiled, so it runs slowly. %s", algorithm.method.name, cause
                    )

    def _is_being_compiled(self, algorithm: Algorithm) -> bool:
        process = self.loops.processes.get(algorithm)
        return process is not None and process.poll() is None and not cache.has(algorithm)

    def _start_compiling(self, algorithms: Sequence[Algorithm], is_optional: bool) -> None:
        """Start one process for those that are neither in the cache nor on their way there."""
        processes = self.loops.processes
        missing = [
            algorithm for algorithm in algorithms if algorithm not in processes and not cache.has(algorithm)
        ]
        if missing and self.uses_compiler_process and cache.is_usable():
            with suppress(OSError):  # If no process can be started, this one compiles them when asked.
                processes |= dict.fromkeys(missing, start_compiler_process(missing, is_optional))

    def _load_queued(self) -> None:
        while True:
            with self._lock:
                algorithm = self._load_queue[0]
            self.compile(algorithm)
            with self._lock:
                del self._load_queue[0]
                if not self._load_queue:
                    return


def _example_arguments(workspace: Workspace) -> list[object]:
    """Return objects like those that the workspace's rule is called with. Only their arrays matter."""
    values, memory, parameters, runs, _ = workspace.arguments()
    blank_step = Transition._make([None] * len(Transition._fields))._replace(episode=runs.episode)
    if workspace.rule.memory is None:
        return [values, blank_step, parameters]
    return [values, memory.contents, blank_step, parameters]
