"""Judging many files, each in a process of its own, so that a hang or a crash affects only that file."""

import faulthandler
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing.connection import Connection
from time import monotonic

from tdlab.checking.reference import read_reference
from tdlab.checking.trial import judge
from tdlab.checking.verdict import Verdict

SECONDS_PER_FILE = 15  # This includes the file's imports.
GRACE_SECONDS = 2  # A worker that is still running this long after its deadline ends itself.
STDOUT_DESCRIPTOR = 1
STDERR_DESCRIPTOR = 2


def judge_all(files: Sequence[str], against: str | None) -> Iterator[Verdict]:
    """Yield the verdict on each file in order, with one worker at a time for each core."""
    max_workers = os.cpu_count() or 1
    workers: deque[_Worker] = deque()
    try:
        for file in files:
            workers.append(_Worker(file, against))
            if len(workers) >= max_workers:
                yield workers[0].wait_for_verdict()
                workers.popleft()
        while workers:
            yield workers[0].wait_for_verdict()
            workers.popleft()
    finally:
        for worker in workers:
            worker.process.kill()


class _Worker:
    """A process that judges one file. It starts as soon as it is made."""

    def __init__(self, file: str, against: str | None) -> None:
        self.file = file
        self.deadline = monotonic() + SECONDS_PER_FILE
        self.receiver, sender = multiprocessing.Pipe(duplex=False)
        arguments = (file, against, sender, SECONDS_PER_FILE + GRACE_SECONDS)
        self.process = multiprocessing.Process(target=_judge_and_send, args=arguments, daemon=True)
        self.process.start()
        sender.close()

    def wait_for_verdict(self) -> Verdict:
        """Return the process's verdict, or one that says why it gave none, and then end the process."""
        try:
            seconds_left = max(self.deadline - monotonic(), 0)
            if not self.receiver.poll(seconds_left):
                error = f"It had not finished after {SECONDS_PER_FILE} s, so it was stopped."
                return Verdict(self.file, error=error)
            verdict: Verdict = self.receiver.recv()
            return verdict
        except EOFError:
            self.process.join(timeout=1)
            return Verdict(self.file, error=f"It ended Python, with exit code {self.process.exitcode}.")
        finally:
            self.process.kill()
            self.process.join()
            self.receiver.close()


def _judge_and_send(file: str, against: str | None, sender: Connection, max_seconds: float) -> None:
    """Judge the file in this worker process, discarding whatever it prints, and send back the verdict."""
    with open(os.devnull, "w") as devnull, redirect_stdout(devnull), redirect_stderr(devnull):
        os.dup2(devnull.fileno(), STDOUT_DESCRIPTOR)
        os.dup2(devnull.fileno(), STDERR_DESCRIPTOR)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        # That thread cannot run while the file holds the GIL, as in 9**9**9, but faulthandler's timer can.
        faulthandler.dump_traceback_later(max_seconds, exit=True, file=devnull)
        try:
            reference = read_reference(against) if against else None
            sender.send(judge(file, reference))
        except Exception as error:  # A function that gives other numbers each time can cause one.
            sender.send(Verdict(file, error=f"It could not be checked: {error!r}"))


def _exit_with_parent() -> None:
    """End this worker when the command ends, since a command that is killed cannot stop its workers."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
