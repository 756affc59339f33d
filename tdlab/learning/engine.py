"""Choosing between a method's plain loop, which is ready at once, and its compiled one."""

import atexit
import logging
import os
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from functools import cache, partial

import numpy as np

from tdlab.learning.catalogue import Method
from tdlab.learning.loop import Goal, Loop, make_loop
from tdlab.learning.memory import Memory

_plain = cache(make_loop)
_log = logging.getLogger("tdlab")


def compiler_process(methods: list[Method]) -> subprocess.Popen[bytes]:
    """Fills the cache, printing a line as each method is done. It ends when this process does."""
    command = [sys.executable, "-P", "-m", "tdlab.learning.compiler", *(method.name for method in methods)]
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, bufsize=0, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet)
    atexit.register(child.kill)
    return child


class Engine:
    """Runs loops, and has a method compiled once enough work asks for it."""

    def __init__(self) -> None:
        self.in_background = False  # an app sets this: it must never wait for the compiler
        self.owns_process = False  # the command line sets this
        self.uses_helper = True  # whether a background compile is done by another process
        self.rest = 0.0  # seconds to rest for each second of long work, where the machine is shared
        self.cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self.compiled: dict[Method, Loop] = {}
        self.failures: dict[Method, str] = {}  # why a method could not be compiled; it runs plain
        self._spent: dict[Method, float] = defaultdict(float)
        self._wanted: list[Method] = []
        self._lock = threading.Lock()

    @property
    def compiling(self) -> bool:
        return bool(self._wanted)

    def is_compiling(self, *methods: Method) -> bool:
        return any(method in self._wanted for method in methods)

    def run(self, memory: Memory, goal: Goal) -> None:
        if memory.feed:
            memory.feed.run(memory, goal, partial(self._loop, memory))
        else:
            self._loop(memory, goal)

    def _loop(self, memory: Memory, goal: Goal) -> None:
        if loop := self.compiled.get(memory.method):
            loop(*memory.arguments(goal))
        else:
            with np.errstate(all="ignore"):  # hashes wrap round, and estimates may overflow
                _plain(memory.method)(*memory.arguments(goal))

    def expect(self, method: Method, spent: float, to_come: float = 0.0) -> None:
        """Note seconds of plain work, done and foreseen. Compiling pays once they add up."""
        if method in self.compiled:
            return
        self._spent[method] += spent
        if self._spent[method] + to_come > (0.05 if self.in_background or self.compiled else 0.3):
            self.compile(method)

    def compile(self, *methods: Method) -> None:
        with self._lock:
            known = {*self.compiled, *self.failures, *self._wanted}
            missing = [method for method in dict.fromkeys(methods) if method not in known]
            if self.in_background and missing:
                if not self._wanted:
                    threading.Thread(target=self._compile_elsewhere, daemon=True).start()
                self._wanted += missing
                return
        for method in missing:
            self._load(method)

    def _load(self, method: Method) -> None:
        try:
            from tdlab.learning.compiler import compile_loop, load_without_blas

            if self.owns_process and not self.in_background:
                load_without_blas()
            self.compiled[method] = compile_loop(method)
        except Exception as error:  # whatever ails the compiler, the plain loop gives the same results
            self.failures[method] = f"{type(error).__name__}: {error}".splitlines()[0]
            if not self.in_background:
                _log.warning(
                    "%s could not be compiled, so it runs slowly. %s", method.name, self.failures[method]
                )

    def _compile_elsewhere(self) -> None:
        """A compiling thread stalls the others, so another process fills the cache and this one reads it."""
        while True:
            with self._lock:
                batch = list(self._wanted)
            child = None
            with suppress(Exception):  # `_load` does without the one, and reports the other
                child = compiler_process(batch) if self.uses_helper else None
                import tdlab.learning.compiler  # noqa: F401  (loads numba while the child works)
            for method in batch:
                if child and child.stdout:
                    child.stdout.readline()
                self._load(method)
            if child:
                child.communicate()
            with self._lock:
                del self._wanted[: len(batch)]
                if not self._wanted:
                    return


ENGINE = Engine()
