"""A user's own `update`: what it asks for, how to call it, and how to say what went wrong in it."""

import dis
import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import PurePath
from typing import Any

from tdlab.errors import InputError, unknown
from tdlab.learning.watchdog import NeverReturned

# What a function may name: first what changes at every step, and then what does not.
MOVED = ("state", "action", "reward", "next_state", "next_action", "epsilon", "terminated", "truncated")
FIXED = ("V", "Q", "z", "memory", "episode", "gamma", "alpha", "lam", "n")
OTHER_NAMES = {
    "s": "state",
    "a": "action",
    "r": "reward",
    "done": "terminated",
    "lambda_": "lam",
    "lr": "alpha",
}
PATIENCE = 1.0  # seconds for one call


@dataclass(eq=False)
class Function:
    update: Callable[..., object]
    file: str  # as its code has it
    text: str = ""  # of that file, if it was read from one
    patience: float = PATIENCE

    def __post_init__(self) -> None:
        if ("V" in self.names) == ("Q" in self.names):
            hint = "" if self._parameters else " A decorator hides them, unless it uses functools.wraps."
            raise InputError(f"update must name one table among its arguments: V, or Q.{hint}")
        for name in self.names & {"next_action", "epsilon"} if "V" in self.names else ():
            raise InputError(f"update names {name}, which only a method that learns Q is given.")

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        found = inspect.signature(self.update).parameters.values()
        return [one for one in found if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]

    @cached_property
    def names(self) -> set[str]:
        for name in (one.name for one in self._parameters if one.default is one.empty):
            if name not in MOVED + FIXED:
                advice = f"For {name}, write {OTHER_NAMES[name]}." if name in OTHER_NAMES else ""
                raise unknown("argument of update:", name, FIXED[:2] + MOVED + FIXED[2:], advice)
        return {one.name for one in self._parameters} & {*MOVED, *FIXED}

    def uses(self, name: str) -> bool:
        """Whether it does more than name this argument."""
        if name not in self.names or not inspect.isfunction(self.update):
            return name in self.names
        loads = (one.argval for one in dis.get_instructions(self.update))
        return any(name == load or (isinstance(load, tuple) and name in load) for load in loads)

    @cached_property
    def calling(self) -> tuple[Callable[..., object], Callable[[tuple[Any, ...]], tuple[Any, ...]]]:
        """What to call, and what picks its arguments out of MOVED + FIXED."""
        names = [one.name for one in self._parameters if one.name in self.names]
        places = [(MOVED + FIXED).index(name) for name in names]
        in_order = all(
            one.name == name and one.kind is not one.KEYWORD_ONLY
            for one, name in zip(self._parameters, names, strict=False)
        )
        if in_order and len(places) > 1:
            return self.update, itemgetter(*places)
        return lambda *values: self.update(**dict(zip(names, values, strict=False))), itemgetter(*places, 0)

    def went_wrong(self, error: BaseException) -> str:
        if isinstance(error, NeverReturned):
            self.patience = min(self.patience, 0.15)  # a replay will meet it again
        return went_wrong(error, self.file, self.text)


def went_wrong(error: BaseException, file: str, text: str) -> str:
    """`mine.py line 3, V[s] += 1: NameError: name 's' is not defined`"""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    line = frames[-1].lineno if frames else getattr(error, "lineno", None)
    lines = text.split("\n")
    code = (
        lines[line - 1].strip() if text and line and line <= len(lines) else frames[-1].line if frames else ""
    )
    where = PurePath(file).name + (f" line {line}" if line else "") + (f", `{code[:70]}`" if code else "")
    if isinstance(error, NeverReturned):
        return f"{where}: it never returned, so it was stopped"
    cause = error.msg if isinstance(error, SyntaxError) else "".join(traceback.format_exception_only(error))
    return f"{where}: {' '.join(cause.split())[:200]}"
