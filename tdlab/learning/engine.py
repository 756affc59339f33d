"""Choosing between a method's plain loop, which is ready at once, and its compiled one."""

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
from functools import cache, partial

import numpy as np

from tdlab.learning.algorithm import Algorithm
from tdlab.learning.loop import Goal, Loop, make_loop
from tdlab.learning.workspace import Workspace

_plain = cache(make_loop)
_log = logging.getLogger("tdlab")


@dataclass
class Compiled:
    """What has been compiled. A loop is the same whoever asked for it, so engines may share these."""

    loops: dict[Algorithm, Loop] = field(default_factory=dict)
    failures: dict[Algorithm, str] = field(default_factory=dict)  # these run plain
    plain_seconds: dict[Algorithm, float] = field(default_factory=lambda: defaultdict(float))


_IN_THIS_PROCESS = Compiled()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def compiler_process(algorithms: Sequence[Algorithm]) -> "subprocess.Popen[bytes]":
    """Fills the cache, printing a line as each method is done. It ends when this process does."""
    command = [sys.executable, "-P", "-m", "tdlab.methods", *(algorithm.key for algorithm in algorithms)]
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, bufsize=0, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet)
    atexit.register(child.kill)
    return child


@dataclass(frozen=True, eq=False)
class Engine:
    """Runs loops, and has a method compiled once there is enough work. Whoever makes a lab gives it one."""

    in_background: bool = False  # for an app, which must never wait for the compiler
    uses_helper: bool = True  # whether a background compile is done by another process
    owns_process: bool = False  # nothing else here uses numba
    rest: float = 0.0  # seconds to rest for each second of long work, where the machine is shared
    cores: int = field(default_factory=_cores)
    compiled: Compiled = field(default_factory=lambda: _IN_THIS_PROCESS)
    _wanted: list[Algorithm] = field(default_factory=list, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    @property
    def compiling(self) -> bool:
        return bool(self._wanted)

    def is_compiling(self, *algorithms: Algorithm) -> bool:
        return any(algorithm in self._wanted for algorithm in algorithms)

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
                with np.errstate(all="ignore"):  # hashes wrap round, and estimates may overflow
                    _plain(workspace.algorithm)(*workspace.plain_arguments(goal))
        workspace.catch_up_estimates()

    def expect(self, workspace: Workspace, spent: float, to_come: float = 0.0) -> None:
        """Note seconds of plain work, done and foreseen. Compiling pays once they add up."""
        algorithm, compiled = workspace.algorithm, self.compiled
        if algorithm not in compiled.loops:
            compiled.plain_seconds[algorithm] += spent
            if compiled.plain_seconds[algorithm] + to_come > (
                0.05 if self.in_background or compiled.loops else 0.3
            ):
                self.compile(algorithm)

    def compile(self, *algorithms: Algorithm) -> None:
        with self._lock:
            known = {*self.compiled.loops, *self.compiled.failures, *self._wanted}
            missing = [algorithm for algorithm in dict.fromkeys(algorithms) if algorithm not in known]
            if self.in_background and missing:
                if not self._wanted:
                    threading.Thread(target=self._compile_elsewhere, daemon=True).start()
                self._wanted.extend(missing)
                return
        for algorithm in missing:
            self._load(algorithm)

    def _load(self, algorithm: Algorithm) -> None:
        try:
            from tdlab.learning.compiler import compile_loop, load_without_blas

            if self.owns_process:
                load_without_blas()
            self.compiled.loops[algorithm] = compile_loop(algorithm)
        except Exception as error:  # whatever ails the compiler, the plain loop gives the same results
            self.compiled.failures[algorithm] = why = f"{type(error).__name__}: {error}"
            if not self.in_background:
                _log.warning(
                    "%s could not be compiled, so it runs slowly. %s", algorithm.name, why.splitlines()[0]
                )

    def _compile_elsewhere(self) -> None:
        """A compiling thread stalls the others, so another process fills the cache and this one reads it."""
        while True:
            with self._lock:
                batch = list(self._wanted)
            child = None
            with suppress(Exception):  # `_load` does without the one, and notes the other
                child = compiler_process(batch) if self.uses_helper else None
                import tdlab.learning.compiler  # noqa: F401  (loads numba while the child works)
            for algorithm in batch:
                if child and child.stdout:
                    child.stdout.readline()
                self._load(algorithm)
            if child:
                child.communicate()
            with self._lock:
                del self._wanted[: len(batch)]
                if not self._wanted:
                    return
