"""A user's `update` function: which arguments it asks for, how to call it, and how to report its errors."""

import dis
import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import PurePath
from typing import Any, NamedTuple

from tdlab.errors import InputError, unknown
from tdlab.user_methods.watchdog import NeverReturned

# The arguments that a function may ask for. The first group changes at every step.
STEP_ARGUMENTS = (
    "state",
    "action",
    "reward",
    "next_state",
    "next_action",
    "epsilon",
    "terminated",
    "truncated",
)
LASTING_ARGUMENTS = ("V", "Q", "z", "memory", "episode", "gamma", "alpha", "lam", "n")
ALL_ARGUMENTS = STEP_ARGUMENTS + LASTING_ARGUMENTS
OTHER_NAMES = {
    "V": ("v",),
    "Q": ("q", "q_table"),
    "state": ("s", "S", "obs"),
    "action": ("a", "A"),
    "reward": ("r", "R"),
    "next_state": ("s_next", "next_s", "s2", "s_", "s_prime", "sp", "ns", "new_state", "next_obs"),
    "next_action": ("a_next", "next_a", "a2", "a_", "a_prime", "ap", "na", "new_action"),
    "terminated": ("done", "terminal"),
    "alpha": ("lr", "learning_rate", "step_size"),
    "gamma": ("discount", "discount_factor"),
    "epsilon": ("eps",),
    "lam": ("lambda_", "lmbda"),
}
MEANINGS = {other: name for name, others in OTHER_NAMES.items() for other in others}
SECONDS_PER_CALL = 1.0
SECONDS_PER_CALL_AFTER_A_HANG = 0.15  # A replay meets the same hang again, and need not wait as long.


class Invocation(NamedTuple):
    """How to call a function quickly: `call(*select(values))`, with a value for each of ALL_ARGUMENTS."""

    call: Callable[..., object]
    select: Callable[[tuple[Any, ...]], tuple[Any, ...]]


@dataclass(eq=False)
class UserFunction:
    update: Callable[..., object]
    file: str  # as its code object has it
    text: str = ""  # of that file, if tdlab read it from one
    seconds_per_call: float = SECONDS_PER_CALL

    def __post_init__(self) -> None:
        if ("V" in self.names) == ("Q" in self.names):
            hint = "" if self._parameters else " A decorator hides them, unless it uses functools.wraps."
            raise InputError(f"update must name one table among its arguments: V, or Q.{hint}")
        for name in ("next_action", "epsilon"):
            if name in self.names and "V" in self.names:
                raise InputError(f"update names {name}, which only a method that learns Q is given.")

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        """The function's parameters, without any *args or **kwargs."""
        parameters = inspect.signature(self.update).parameters.values()
        return [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]

    @cached_property
    def _meanings(self) -> dict[str, str]:
        """Which argument each of its parameters asks for. An unknown one is refused, unless it has a default.

        A parameter that goes by another name, such as `lr`, keeps any default that it has.
        """
        meanings = {}
        for parameter in self._parameters:
            name = parameter.name
            if name in ALL_ARGUMENTS:
                meanings[name] = name
            elif parameter.default is parameter.empty:
                if name not in MEANINGS:
                    tables_first = LASTING_ARGUMENTS[:2] + STEP_ARGUMENTS + LASTING_ARGUMENTS[2:]
                    raise unknown("argument of update:", name, tables_first)
                meanings[name] = MEANINGS[name]
        return meanings

    @cached_property
    def names(self) -> set[str]:
        """The arguments that it asks for, by their full names."""
        return set(self._meanings.values())

    def uses(self, name: str) -> bool:
        """Return whether the function's code refers to this argument, and does not merely accept it."""
        if name not in self.names:
            return False
        if not inspect.isfunction(self.update):
            return True
        for instruction in dis.get_instructions(self.update):
            # Some instructions load two variables at once.
            operands = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
            if any(self._meanings.get(operand) == name for operand in operands if isinstance(operand, str)):
                return True
        return False

    @cached_property
    def invocation(self) -> Invocation:
        """Pass the arguments by position if that is possible, since it is much faster than by name."""
        names = list(self._meanings)
        positions = [ALL_ARGUMENTS.index(meaning) for meaning in self._meanings.values()]
        can_be_positional = all(
            parameter.name == name and parameter.kind is not parameter.KEYWORD_ONLY
            for parameter, name in zip(self._parameters, names, strict=False)
        )
        if can_be_positional and len(positions) > 1:
            return Invocation(self.update, itemgetter(*positions))

        def call_by_name(*values: object) -> object:
            return self.update(**dict(zip(names, values, strict=True)))

        return Invocation(call_by_name, lambda values: tuple(values[position] for position in positions))

    def note_error(self, error: BaseException) -> str:
        """Describe an error that the function raised. After a hang, also shorten its time limit."""
        if isinstance(error, NeverReturned):
            self.seconds_per_call = min(self.seconds_per_call, SECONDS_PER_CALL_AFTER_A_HANG)
        return describe_error(error, self.file, self.text)


def describe_error(error: BaseException, file: str, text: str) -> str:
    """Return a line such as "mine.py line 3, `V[s] += 1`: NameError: name 's' is not defined"."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    line_number = frames[-1].lineno if frames else getattr(error, "lineno", None)
    lines = text.split("\n")
    code = frames[-1].line if frames else ""
    if text and line_number and line_number <= len(lines):
        code = lines[line_number - 1].strip()

    where = PurePath(file).name
    if line_number:
        where += f" line {line_number}"
    if code:
        where += f", `{code[:70]}`"

    if isinstance(error, NeverReturned):
        return f"{where}: it never returned, so it was stopped"
    cause = error.msg if isinstance(error, SyntaxError) else "".join(traceback.format_exception_only(error))
    return f"{where}: {' '.join(cause.split())[:200]}"
