"""A method of one's own: a function `update`, from a file or from Python (docs/own-methods.md)."""

import inspect
import io
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from random import Random
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from tdlab.envs.world import Floats
from tdlab.errors import InputError
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Signal, Wording
from tdlab.explain.step import Step, replaced
from tdlab.files import read_text, reading
from tdlab.learning.calling import CALLING, Arguments
from tdlab.learning.function import Function, went_wrong
from tdlab.learning.records import Update
from tdlab.learning.watchdog import watched
from tdlab.methods.method import ALPHA, EXPLORING, LAMBDA, Method, N
from tdlab.methods.neighbours import builtins_for_folder
from tdlab.words import plural

FILE = re.compile(r"(?is)\s*(.+\.py)\s*(?::(.*))?")  # with any settings
LOADING = 10.0  # seconds, for its imports
MAX_TEXT = 200_000
OPTIONS = {"alpha": replace(ALPHA, words=()), "lam": LAMBDA, "n": N}


class HiddenStateError(InputError):
    """The function does not repeat itself."""


class ByItsEffects(Explainer):
    """All that is known is what changed, and what it returned or printed."""

    def __init__(self, has_traces: bool) -> None:
        self.has_traces = has_traces
        if has_traces:
            self.signal_name, self.signal_symbol = "trace z", "z"

    def who(self, step: Step) -> Wording:
        caller, count = step.workspace.caller, int(step.updated.sum())
        assert caller
        if caller.failure:
            return Wording("none: it has stopped", "It has stopped, and learns nothing more.")
        changed = plural(count, step.names.thing) if count else "nothing"
        if count == 1:
            changed = step.names.entry(int(step.updated.argmax()))
        if caller.printed:
            return Wording(f"printed {caller.printed}", f"It changed {changed}, and printed {caller.printed}")
        return Wording(f"changed {changed}", f"It changed {changed}.")

    def signal(self, step: Step) -> Signal:
        if self.has_traces:
            z = step.workspace.by_state(step.own.z)
            return Signal("trace z", "z", np.where(z > 0, z, np.nan), "credit")
        if np.isnan(step.V.errors).all():
            return super().signal(step)
        fresh = step.any_by_state(np.arange(len(step.before)) == step.entry)
        return Signal("its δ", "δ", step.latest_by_state(step.V.errors), fresh=fresh)

    def short_sum(self, update: Update, name: str, p: Any) -> Equation:
        return replaced(update._replace(error=update.new - update.old), name)

    def shares(self, step: Step, times: range) -> Floats:
        """Of an entry that changed, the latest visit."""
        entries = step.entries_of(step.recent(len(times)).pairs).tolist()
        return np.array(
            [step.updated[e] and e not in entries[at + 1 :] for at, e in enumerate(entries)], np.float64
        )


def from_file(name: str) -> Method:
    with reading(Path(name)):
        text = read_text(Path(name))
    return from_text(name, text)


def from_text(name: str, text: str) -> Method:
    return _from_text(name, text, Path(name).resolve().parent)


@lru_cache(maxsize=16)
def _from_text(name: str, text: str, folder: Path) -> Method:
    """This runs the text, as a module that is not `__main__`."""
    module = ModuleType(f"tdlab_own_{Path(name).stem}")
    vars(module).update(__file__=name, input=_no_keyboard, breakpoint=_no_keyboard)
    if len(text) > MAX_TEXT:
        raise InputError(f"{name} has {len(text):,} characters; the limit for a method is {MAX_TEXT:,}.")
    vars(module)["__builtins__"] = builtins_for_folder(folder)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        with watched(name, LOADING), redirect_stdout(io.StringIO()):
            exec(compile(text, name, "exec", dont_inherit=True), vars(module))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # it is somebody else's code
        raise InputError(f"{went_wrong(error, name, text)}.") from error
    with reading(Path(name)):
        if not callable(update := vars(module).get("update")):
            raise InputError("It has no function named update. tdlab starter writes one to fill in.")
        return method_of(_repeatable(Function(update, name, text)), name)


@lru_cache(maxsize=16)
def from_function(update: Callable[..., object]) -> Method:
    code = getattr(inspect.unwrap(getattr(update, "func", update)), "__code__", None)
    function = Function(update, code.co_filename if code else "")
    return method_of(_repeatable(function), getattr(update, "__name__", "update"))


def method_of(function: Function, name: str) -> Method:
    on_pairs, has_traces = "Q" in function.names, "z" in function.names
    algorithm = CALLING[
        "own-v" if not on_pairs else "own-q-next" if function.uses("next_action") else "own-q"
    ]
    options = [option for argument, option in OPTIONS.items() if argument in function.names]
    about = (inspect.getdoc(function.update) or "").partition("\n")[0]
    return Method(
        name=name,
        title=Path(name).name[-24:],
        summary="Your own update",
        section=(),
        rule=algorithm.rule,
        parameters=Arguments,
        actor=algorithm.actor,
        on_pairs=on_pairs,
        options=(*options, *(EXPLORING if on_pairs else ())),
        traces=(lambda own: own.z) if has_traces else None,
        explainer=ByItsEffects(has_traces),
        function=function,
        runs_as=algorithm,
        written_as=about or f"update, in {Path(name).name}",
    )


def _no_keyboard(*_: object) -> NoReturn:
    raise RuntimeError("tdlab has the keyboard, so a method cannot ask for input")


def _repeatable(function: Function) -> Function:
    """Going back is a replay, so the same experience must always give the same numbers."""
    before, results = _surroundings(function), []
    for steps in (60, 3, 60, 2, 60):  # the short ones stop part-way through an episode
        if (table := _try_out(function, steps)) is None:
            return function
        results.append(table)
    first, *others = results[::2]
    if all(np.array_equal(first, other, equal_nan=True) for other in others):
        return function
    changed = [name for name, now in _surroundings(function).items() if now != before.get(name)]
    where = f"in {', '.join(changed[:3])}" if changed else "outside itself, or draws random numbers"
    raise HiddenStateError(
        f"update gives other numbers when the same steps are replayed: it keeps state {where}. "
        "Name the argument memory, a dict that tdlab saves and rewinds, and keep it there."
    )


def _surroundings(function: Function) -> dict[str, str]:
    """Its globals, closure and defaults, as text."""
    if not inspect.isfunction(update := function.update):
        return {}
    around, parameters = inspect.getclosurevars(update), inspect.signature(update).parameters
    found = {**around.globals, **around.nonlocals, **{name: one.default for name, one in parameters.items()}}
    return {name: repr(value) for name, value in found.items()}


def _try_out(function: Function, steps: int) -> Floats | None:
    """Its table after some made-up steps. A fault gives None, and is left to be met where it can be shown."""
    (update, pick), chance, state = function.calling, Random(0), 0
    table = np.zeros((5, 4) if "Q" in function.names else 5)
    episode: list[tuple[int, int, float]] = []
    fixed = (table, table, np.zeros_like(table), dict[Any, Any](), episode, 0.9, 0.5, 0.5, 2)
    try:
        with (
            watched(function.file, function.patience),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            for step in range(steps):
                ended, action = step % 6 == 5, step % 4
                reward, onward = float(chance.randint(1, 3)), 4 if ended else chance.randrange(4)
                episode.append((state, action, reward))
                update(*pick((state, action, reward, onward, (step + 1) % 4, 0.1, ended, False, *fixed)))
                state, episode[:] = (0, []) if ended else (onward, episode)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        function.went_wrong(error)
        return None
    return table
