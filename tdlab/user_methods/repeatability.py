"""Checking that a user's function gives the same numbers for the same experience, as going back requires."""

import inspect
import io
from contextlib import redirect_stderr, redirect_stdout
from random import Random

import numpy as np

from tdlab.envs.world import Floats
from tdlab.errors import InputError
from tdlab.user_methods.function import UserFunction
from tdlab.user_methods.rule import UserParameters
from tdlab.user_methods.watchdog import time_limit

# The made-up world of the trials has four states, a terminal one, and four actions.
TERMINAL_STATE = 4
ACTION_COUNT = 4
EPISODE_LENGTH = 6
FULL_TRIAL = 60  # steps
# The short trials stop part of the way through an episode, which shows up state that lasts between calls.
TRIAL_LENGTHS = (FULL_TRIAL, 3, FULL_TRIAL, 2, FULL_TRIAL)


class HiddenStateError(InputError):
    """The function gives other numbers when the same steps are replayed."""


def check_repeatable(function: UserFunction) -> None:
    """Refuse a function that keeps state outside `memory`, or draws random numbers, if trials show that."""
    variables_before = _outer_variables(function)
    full_results = []
    for length in TRIAL_LENGTHS:
        table = _run_trial(function, length)
        if table is None:
            return  # Its error will come up again in the lab, where the step can be shown.
        if length == FULL_TRIAL:
            full_results.append(table)
    if all(np.array_equal(full_results[0], table, equal_nan=True) for table in full_results):
        return

    changed = [
        name for name, text in _outer_variables(function).items() if text != variables_before.get(name)
    ]
    where = f"in {', '.join(changed[:3])}" if changed else "outside itself, or draws random numbers"
    raise HiddenStateError(
        f"update gives other numbers when the same steps are replayed: it keeps state {where}. "
        "Name the argument memory, a dict that tdlab saves and rewinds, and keep it there."
    )


def _outer_variables(function: UserFunction) -> dict[str, str]:
    """Return the repr of each global, closure variable and default argument that the function has."""
    update = function.update
    if not inspect.isfunction(update):
        return {}
    closure = inspect.getclosurevars(update)
    defaults = {name: parameter.default for name, parameter in inspect.signature(update).parameters.items()}
    variables = {**closure.globals, **closure.nonlocals, **defaults}
    return {name: repr(value) for name, value in variables.items()}


def _run_trial(function: UserFunction, steps: int) -> Floats | None:
    """Return the function's table after this many made-up steps, or None if it raises an error."""
    try:
        with (
            time_limit(function.file, function.seconds_per_call),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            return _feed_steps(function, steps)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # The user's code can raise anything.
        function.note_error(error)
        return None


def _feed_steps(function: UserFunction, steps: int) -> Floats:
    """Call the function on the same made-up steps every time, starting from a table of zeros."""
    call, select = function.invocation
    random = Random(0)
    rows = TERMINAL_STATE + 1
    table = np.zeros((rows, ACTION_COUNT) if "Q" in function.names else rows)
    memory: dict[object, object] = {}
    episode: list[tuple[int, int, float]] = []
    parameters = UserParameters(gamma=0.9, alpha=0.5, lam=0.5, n=2)
    lasting_arguments = (table, table, np.zeros_like(table), memory, episode, *parameters)

    state = 0
    for step in range(steps):
        action = step % ACTION_COUNT
        next_action = (step + 1) % ACTION_COUNT
        reward = float(random.randint(1, 3))
        terminated = (step + 1) % EPISODE_LENGTH == 0
        next_state = TERMINAL_STATE if terminated else random.randrange(TERMINAL_STATE)
        episode.append((state, action, reward))
        step_arguments = (state, action, reward, next_state, next_action, 0.1, terminated, False)
        call(*select(step_arguments + lasting_arguments))
        state = next_state
        if terminated:
            state = 0
            episode.clear()
    return table
