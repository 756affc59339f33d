"""Running a program once, in this process, until it ends or enough of it has been seen."""

import _thread
import ast
import linecache
import random
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple, NoReturn
from unittest.mock import patch

import numpy as np

from tdlab.envs.adapters.seeding import fixed_entropy
from tdlab.watching.findings import Finding
from tdlab.watching.recording.recorder import MAX_STEPS, Recorder
from tdlab.watching.recording.variables import is_users_file
from tdlab.watching.recording.wrapper import Rewards
from tdlab.watching.run import SourceLine
from tdlab.watching.running.hooks import Hooks
from tdlab.watching.running.scratch import scratch_folder
from tdlab.watching.running.source import Cell, read_cells
from tdlab.watching.running.stand_ins import without_display

SECONDS_PER_RUN = 20
MAX_CAUSE_LENGTH = 300
RANDOM_SEED = 402_653  # A program that sets no seed still gets the same verdict each time.
_TOOL_ID = 3  # This is for `sys.monitoring`, in which the recorder has 4.


class Program(NamedTuple):
    file: str
    call: str | None = None  # This is code, or the name of a .py file, to run afterwards.
    env_id: str | None = None  # The call finds this environment in `env`.


@dataclass
class Execution:
    """What one run of a program left behind."""

    recorder: Recorder
    code: list[Cell] = field(default_factory=list)
    variables: list[tuple[str, Any]] = field(default_factory=list)
    crash: Finding | None = None
    ran_out_of_time: bool = False
    last_line: SourceLine | None = None  # This is where it was stopped, if it was.


class _Stop(BaseException):
    """It is not an Exception, so a program seldom catches it."""


def _stop(*_: object) -> NoReturn:
    raise _Stop


def execute(program: Program, rewards: Rewards | None = None, max_steps: int = MAX_STEPS) -> Execution:
    """Run the program and then its call. Call this from the main thread, in a process that can be spared.

    An error of the program's is returned as its `crash`. One in the recording is tdlab's own, and is raised.
    """
    cells = read_cells(program.file)
    call = _read_call(program.call)
    path = Path(program.file).absolute()
    execution = Execution(Recorder(_stop, max_steps))
    hooks = Hooks(execution.recorder, cells + call, rewards)
    main = ModuleType("__main__")
    namespace = vars(main)
    results = []
    random.seed(RANDOM_SEED)
    np.random.seed(RANDOM_SEED + 1)

    with (
        scratch_folder(path.parent) as folder,
        patch.object(sys, "argv", [path.name]),
        patch.object(sys, "path", [str(path.parent), *sys.path]),
        fixed_entropy(RANDOM_SEED + 2),
        without_display(),
        hooks.installed(),
        _as_main(main),
        _last_locals(execution.recorder) as last_locals,
    ):
        namespace["__file__"] = str(folder / path.name)
        try:
            with _time_limit():
                for cell in cells:
                    _run_cell(cell, namespace)
                if program.env_id:
                    namespace["env"] = hooks.make_for_call(program.env_id)
                results = [("result", _run_cell(cell, namespace)) for cell in call]
        except _Stop as stop:
            execution.ran_out_of_time = not execution.recorder.is_full
            execution.last_line = _line_of(stop)
        except BaseException as error:  # The user's code can raise anything.
            if not (isinstance(error, SystemExit) and not error.code):
                execution.crash = _describe_crash(error)
        execution.recorder.finish()
        execution.code = hooks.all_code()

    if execution.recorder.failure:
        if not execution.crash:
            raise execution.recorder.failure
        execution.recorder = Recorder()  # The program may have used up the stack or the memory for both.
    execution.variables = results + [
        item for scope in (namespace, *last_locals.values()) for item in scope.items()
    ]
    return execution


def _read_call(call: str | None) -> list[Cell]:
    if not call:
        return []
    return read_cells(call) if call.endswith(".py") else [Cell("--call", call)]


def _run_cell(cell: Cell, namespace: dict[str, Any]) -> Any:
    """Run some code, and return the value of its last statement if that is an expression."""
    linecache.cache[cell.name] = (len(cell.text), None, cell.text.splitlines(keepends=True), cell.name)
    tree = ast.parse(cell.text, cell.name)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        target = ast.Name("_", ast.Store())
        tree.body[-1] = ast.fix_missing_locations(ast.copy_location(ast.Assign([target], last.value), last))
    exec(compile(tree, cell.name, "exec", dont_inherit=True), namespace)
    return namespace.pop("_", None) if isinstance(last, ast.Expr) else None


@contextmanager
def _as_main(module: ModuleType) -> Iterator[None]:
    """Make this the main module, where pickle and dataclasses look for the program's classes.

    The code that started this process gives up that name, by which the recorder finds the program's globals.
    """
    *_, (outermost, _) = traceback.walk_stack(sys._getframe())
    original = sys.modules["__main__"]
    sys.modules["__main__"] = module
    try:
        with patch.dict(outermost.f_globals, __name__="tdlab_launcher"):
            yield
    finally:
        sys.modules["__main__"] = original


@contextmanager
def _time_limit() -> Iterator[None]:
    """Stop the main thread when its time is up, so that what it has done so far can still be judged."""
    timer = threading.Timer(SECONDS_PER_RUN, _thread.interrupt_main)
    original = signal.signal(signal.SIGINT, _stop)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, original)


@contextmanager
def _last_locals(recorder: Recorder) -> Iterator[dict[CodeType, Any]]:
    """Keep the locals of each function that returns before the first step. A planner's results are there."""
    last_locals: dict[CodeType, Any] = {}

    def note_return(code: CodeType, offset: int, value: object) -> object:
        if recorder.transitions or not is_users_file(code.co_filename) or code.co_name.startswith("<"):
            return sys.monitoring.DISABLE
        last_locals[code] = sys._getframe(1).f_locals
        return None

    sys.monitoring.use_tool_id(_TOOL_ID, "tdlab")
    sys.monitoring.register_callback(_TOOL_ID, sys.monitoring.events.PY_RETURN, note_return)
    sys.monitoring.set_events(_TOOL_ID, sys.monitoring.events.PY_RETURN)
    try:
        yield last_locals
    finally:
        sys.monitoring.free_tool_id(_TOOL_ID)


def _describe_crash(error: BaseException) -> Finding:
    if isinstance(error, SystemExit):
        cause = f"It exited with {error.code!r}"
    elif isinstance(error, SyntaxError):
        cause = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, ModuleNotFoundError):
        cause = f"It imports {error.name}, which is not installed where tdlab is"
    elif isinstance(error, MemoryError):
        cause = "It ran out of memory"
    else:
        cause = " ".join("".join(traceback.format_exception_only(error)).split())
    return Finding("error", "crash", cause[:MAX_CAUSE_LENGTH].removesuffix(".") + ".", line=_line_of(error))


def _line_of(error: BaseException) -> SourceLine | None:
    """Return the innermost line of the user's own code that led to the error."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return SourceLine(error.filename, error.lineno, (error.text or "").strip())
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        # A compiled library's frames have relative names, like the program's, but they have no text.
        if is_users_file(frame.filename) and frame.lineno and frame.line:
            return SourceLine(frame.filename, frame.lineno, frame.line)
    return None
