"""Judging many files, each in a process of its own, so that a hang or a crash affects only that file."""

import faulthandler
import gc
import multiprocessing
import os
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing.connection import Connection, wait
from time import monotonic
from unittest.mock import patch

from tdlab.checking.files import CheckOptions, is_program, judge_function, judge_whole_program
from tdlab.checking.verdict import Verdict

if sys.platform == "linux":
    import resource

SECONDS_PER_FILE = 15  # This is for an `update` function, and includes the file's imports.
SECONDS_PER_PROGRAM = 60  # This leaves time for two runs, which stop themselves, and for their analysis.
GRACE_SECONDS = 2  # A worker that is still running this long after its deadline ends itself.
MAX_PROGRAM_BYTES = 2 * 2**30
# Workers start with these already imported. Nearly every file needs the libraries, which are otherwise lazy.
PRELOADED_MODULES = [__name__, "bs4.dammit", "gymnasium.envs.toy_text", "numpy.ma"]
STDOUT_DESCRIPTOR = 1
STDERR_DESCRIPTOR = 2


def judge_all(files: Sequence[str], options: CheckOptions) -> Iterator[Verdict]:
    """Yield the verdict on each file as it is reached, with one worker at a time for each core."""
    multiprocessing.set_forkserver_preload(PRELOADED_MODULES)
    max_workers = os.process_cpu_count() or 1
    waiting = deque(files)
    workers: list[_Worker] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < max_workers:
                workers.append(_Worker(waiting.popleft(), options))
            most_urgent = min(workers, key=lambda worker: worker.deadline)
            ready = wait([worker.receiver for worker in workers], max(most_urgent.deadline - monotonic(), 0))
            worker = next((worker for worker in workers if worker.receiver in ready), most_urgent)
            verdict = worker.verdict()
            worker.end()
            workers.remove(worker)
            yield verdict
    finally:
        for worker in workers:
            worker.end()


class _Worker:
    """A process that judges one file. It starts as soon as it is made."""

    def __init__(self, file: str, options: CheckOptions) -> None:
        self.file = file
        is_whole = is_program(file, options)
        self.seconds = SECONDS_PER_PROGRAM if is_whole else SECONDS_PER_FILE
        # The worker's temporary files go here, so that they are removed even if it has to be killed.
        self.folder = tempfile.TemporaryDirectory(prefix="tdlab-", ignore_cleanup_errors=True)
        self.receiver, sender = multiprocessing.Pipe(duplex=False)
        judge = _judge_within_memory if is_whole else judge_function
        arguments = (judge, file, options, sender, self.folder.name, self.seconds + GRACE_SECONDS)
        self.process = multiprocessing.Process(target=_judge_and_send, args=arguments, daemon=True)
        with patch.dict(os.environ, PYTHONHASHSEED="0"):  # A set of strings then has one order in every run.
            self.process.start()
        self.deadline = monotonic() + self.seconds
        sender.close()

    def verdict(self) -> Verdict:
        """Return the verdict that the process has sent, or one that says why it has sent none."""
        try:
            if not self.receiver.poll():
                return Verdict(
                    self.file, error=f"It had not finished after {self.seconds} s, so it was stopped."
                )
            verdict: Verdict = self.receiver.recv()
            return verdict
        except EOFError:
            self.process.join(timeout=1)
            return Verdict(self.file, error=f"It ended Python, with exit code {self.process.exitcode}.")

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.receiver.close()
        self.folder.cleanup()


def _judge_within_memory(file: str, options: CheckOptions) -> Verdict:
    if sys.platform == "linux":  # Other systems do not enforce this limit.
        _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
        if hard_limit == resource.RLIM_INFINITY or hard_limit > MAX_PROGRAM_BYTES:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_PROGRAM_BYTES, hard_limit))
    return judge_whole_program(file, options)


def _judge_and_send(
    judge: Callable[[str, CheckOptions], Verdict],
    file: str,
    options: CheckOptions,
    sender: Connection,
    folder: str,
    max_seconds: float,
) -> None:
    """Judge the file in this worker process, discarding whatever it prints, and send back the verdict.

    multiprocessing has already replaced the process's standard input with an empty one.
    """
    gc.freeze()  # Collecting the preloaded objects would be futile, and would copy their memory.
    tempfile.tempdir = folder
    with (
        open(os.devnull, "w", encoding="utf-8") as devnull,
        redirect_stdout(devnull),
        redirect_stderr(devnull),
    ):
        os.dup2(devnull.fileno(), STDOUT_DESCRIPTOR)
        os.dup2(devnull.fileno(), STDERR_DESCRIPTOR)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        # That thread cannot run while the file holds the GIL, as in 9**9**9, but faulthandler's timer can.
        faulthandler.dump_traceback_later(max_seconds, exit=True, file=devnull)
        try:
            sender.send(judge(file, options))
        except Exception as error:  # A function that gives other numbers each time can cause one.
            sender.send(Verdict(file, error=f"It could not be checked: {error!r}"))


def _exit_with_parent() -> None:
    """End this worker when the command ends, since a command that is killed cannot stop its workers."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
