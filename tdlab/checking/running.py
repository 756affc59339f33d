"""Judging many files, each in a process of its own, so that one that hangs or crashes costs only itself."""

import faulthandler
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing.connection import Connection
from time import monotonic

from tdlab.checking.verdict import Verdict, judge, read_against

SECONDS = 15  # for a file, with its imports
GRACE_SECONDS = 2  # after which a worker that is still running ends itself


def judge_all(files: Sequence[str], against: str | None) -> Iterator[Verdict]:
    """In order, with as many at work as there are cores."""
    working: deque[_Job] = deque()
    try:
        for file in files:
            working.append(_Job(file, against))
            if len(working) >= (os.cpu_count() or 1):
                yield working[0].verdict()
                working.popleft()
        while working:
            yield working[0].verdict()
            working.popleft()
    finally:
        for job in working:
            job.process.kill()


class _Job:
    def __init__(self, file: str, against: str | None) -> None:
        self.file, self.deadline = file, monotonic() + SECONDS
        self.answer, sender = multiprocessing.Pipe(duplex=False)
        arguments = (file, against, sender, SECONDS + GRACE_SECONDS)
        self.process = multiprocessing.Process(target=_work, args=arguments, daemon=True)
        self.process.start()
        sender.close()

    def verdict(self) -> Verdict:
        try:
            if not self.answer.poll(max(self.deadline - monotonic(), 0)):
                return Verdict(self.file, error=f"It had not finished after {SECONDS} s, so it was stopped.")
            verdict: Verdict = self.answer.recv()
        except EOFError:
            self.process.join(1)
            return Verdict(self.file, error=f"It ended Python, with exit code {self.process.exitcode}.")
        finally:
            self.process.kill()
            self.process.join()
            self.answer.close()
        return verdict


def _work(file: str, against: str | None, sender: Connection, lifetime: float) -> None:
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        # That thread cannot run while the file holds the GIL, as in 9**9**9, but faulthandler's timer can.
        faulthandler.dump_traceback_later(lifetime, exit=True, file=nowhere)
        try:
            sender.send(judge(file, read_against(against) if against else None))
        except Exception as error:  # such as from a function that gives other numbers each time
            sender.send(Verdict(file, error=f"It could not be checked: {error!r}"))


def _exit_with_parent() -> None:
    """End this worker when the command ends, since a command that is killed cannot stop its workers."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
