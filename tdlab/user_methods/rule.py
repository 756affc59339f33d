"""The rule that stands in for a user's function in the loop.

The function itself is never compiled. This rule writes each transition into a record, and then calls back
into Python through ctypes, so the rest of the loop can still be compiled.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tdlab.compilable import compilable
from tdlab.envs.world import Floats, Ints
from tdlab.learning.episodes import Transition
from tdlab.learning.log import NOW
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.records import MAIN_TABLE, NO_ENTRY, UpdateKind
from tdlab.learning.table import Table


class UserParameters(NamedTuple):
    """The settings that a function can ask for, in order. One that it does not ask for keeps its default."""

    gamma: float
    alpha: float = 0.1
    lam: float = 0.8
    n: int = 4


class Callback(NamedTuple):
    """What the rule is given in place of parameters."""

    call: Any  # a ctypes function with no arguments, which runs the user's function on `transition`
    transition: np.void
    returned: Floats  # one number: the float that the function returned, or NaN
    terminal_row: Ints  # by state: the row of zeros that stands for it, if an episode ends there
    is_per_action: bool


class CallMemory(NamedTuple):
    calls: Ints  # one number: how many times the function has been called in this run
    z: Floats  # by entry
    old_estimates: Floats  # by entry; copied before each call that is being watched


def call_memory(build: MemoryBuilder) -> CallMemory:
    return CallMemory(np.zeros(1, np.int64), np.zeros(build.entry_count), build.scratch(build.entry_count))


@compilable
def call_user_function(V: Table, memory: CallMemory, step: Transition, callback: Callback) -> None:
    """Call the function on this transition, and log whatever it changed."""
    write_transition(V, step, callback, memory.calls[0] == 0)
    memory.calls[0] += 1
    watched_entries = range(V.log.first_entry, min(V.log.stop_entry, len(V.weights)))
    for entry in watched_entries:
        memory.old_estimates[entry] = V.weights[entry]

    callback.returned[0] = math.nan
    callback.call()

    visited = step.pair if callback.is_per_action else step.state
    V.counts[visited] += 1
    V.errors[visited] = callback.returned[0]
    for entry in watched_entries:
        log_change(V, entry, memory.old_estimates[entry], memory.z[entry])


@compilable
def write_transition(V: Table, step: Transition, callback: Callback, begins_run: bool) -> None:
    """Fill in the record that the function's arguments are read from, in Gymnasium's numbering."""
    record = callback.transition
    record["state"] = step.state
    record["action"] = step.pair - V.actions.pair(step.state, 0)
    record["reward"] = step.reward
    record["next_state"] = callback.terminal_row[step.next_state] if step.is_terminal else step.next_state
    record["next_action"] = (
        0 if step.next_pair == NO_ENTRY else step.next_pair - V.actions.pair(step.next_state, 0)
    )
    record["epsilon"] = step.epsilon
    record["terminated"] = step.is_terminal
    record["truncated"] = step.is_last and not step.is_terminal
    record["begins_run"] = begins_run
    record["begins_episode"] = step.time == 0


@compilable
def log_change(V: Table, entry: int, old: float, trace: float) -> None:
    """Log how far the function moved an entry, if it did. An entry with a trace is taken to have used it."""
    new = V.weights[entry]
    if new == old or math.isnan(old):
        return
    kind = UpdateKind.BY_TRACE if trace != 0.0 else UpdateKind.DERIVED
    share = trace if trace != 0.0 else 1.0
    V.log.write_update(kind, MAIN_TABLE, entry, NOW, old, math.nan, (new - old) / share, 1.0, share, new)
