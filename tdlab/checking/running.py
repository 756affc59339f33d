"""Judging many files, each in a process of its own, so that one that hangs or crashes costs only itself."""

import multiprocessing
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing.connection import Connection
from pathlib import Path
from time import monotonic

from tdlab.checking.verdict import Verdict, judge, read_against
from tdlab.errors import InputError, quote

SECONDS = 15  # for a file, with its imports


def files_in(names: Sequence[str]) -> list[str]:
    """A folder stands for the Python files in it and in its folders, apart from hidden ones."""
    files = []
    for path in map(Path, names):
        if path.is_dir():
            found = (file for file in path.rglob("*.[pP][yY]") if file.is_file())
            shown = [
                f for f in found if not any(p.startswith((".", "__")) for p in f.relative_to(path).parts)
            ]
            if not shown:
                raise InputError(f"{quote(str(path))} has no .py files.")
            files += sorted(shown)
        elif not path.exists():
            raise InputError(f"There is no file {quote(str(path))}.")
        elif path.suffix.lower() != ".py":
            raise InputError(f"{quote(str(path))} is not a .py file. To name a method, use --against.")
        else:
            files.append(path)
    return list(dict.fromkeys(map(str, files)))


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
        self.process = multiprocessing.Process(target=_work, args=(file, against, sender), daemon=True)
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


def _work(file: str, against: str | None, sender: Connection) -> None:
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
        try:
            sender.send(judge(file, read_against(against) if against else None))
        except Exception as error:  # such as from a function that gives other numbers each time
            sender.send(Verdict(file, error=f"It could not be checked: {error!r}"))
