"""Calling a user's function from the usual loop, plain or compiled.

The rule writes each transition into a record, and calls back through ctypes. What it calls resumes a
generator, which is quicker than a function, and is inside its `try` from the first instruction: an
exception that escaped a callback, ctrl+c among them, would be lost.
"""

import ctypes
import io
import math
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from tdlab.envs.world import Floats, Ints, World
from tdlab.errors import InputError
from tdlab.learning.acting import CHOOSING_FIRST, EPSILON_GREEDY
from tdlab.learning.algorithm import Algorithm, Sizes
from tdlab.learning.compilable import compilable
from tdlab.learning.function import MOVED, Function
from tdlab.learning.records import ESTIMATES, Kind, write_update
from tdlab.learning.values import Transition, Values
from tdlab.learning.watchdog import watched

LAYOUT = "qqdqqd??"  # of MOVED
TRANSITION = np.dtype([*zip((*MOVED, "first", "begins"), LAYOUT + "??", strict=True)], align=True)
LONGEST_EPISODE = 1 << 21
_FIRST, _BEGINS = struct.calcsize(LAYOUT), struct.calcsize(LAYOUT + "?")  # of a run; of an episode
_NUMBERS = (float, np.floating)
_CALLBACK = ctypes.CFUNCTYPE(None)


class Arguments(NamedTuple):
    gamma: float
    alpha: float = 0.1
    lam: float = 0.8
    n: int = 4


class Hook(NamedTuple):
    """What the rule has in place of parameters."""

    call: Any
    transition: np.void
    returned: Floats
    seen_as: Ints  # by state: its number to the function
    ended_as: Ints  # and that of the row of zeros for an episode that ends there


class Calls(NamedTuple):
    made: Ints
    z: Floats  # by entry
    before: Floats  # the estimates, while they are watched


class Failure(NamedTuple):
    step: int
    message: str


@compilable
def call_out(V: Values, step: Transition, p: Hook, own: Calls) -> None:
    """Whatever `update` does with the transition"""
    world, moved, state = V.dynamics, p.transition, V.dynamics.state_of[step.pair]
    moved["state"], moved["action"] = p.seen_as[state], step.pair - world.first_pair[state]
    moved["reward"], moved["epsilon"] = step.reward, step.epsilon
    moved["next_state"] = p.ended_as[step.next_state] if step.terminal else p.seen_as[step.next_state]
    moved["next_action"] = step.next_entry - V.entries.first[step.next_state]
    moved["terminated"], moved["truncated"] = step.terminal, step.last and not step.terminal
    moved["first"], moved["begins"], p.returned[0] = own.made[0] == 0, step.time == 0, math.nan
    own.made[0] += 1
    watched = range(V.log.first, min(V.log.stop, len(V.estimates)))
    for entry in watched:
        own.before[entry] = V.estimates[entry]
    p.call()
    V.counts[step.entry] += 1
    V.errors[step.entry] = p.returned[0]
    for entry in watched:
        old, new, z = own.before[entry], V.estimates[entry], own.z[entry]
        if new != old and not math.isnan(old):
            kind, share = (Kind.BY_TRACE, z) if z != 0.0 else (Kind.DERIVED, 1.0)
            write_update(
                V.log, kind, ESTIMATES, entry, step.time, old, math.nan, (new - old) / share, 1.0, share, new
            )


def _no_calls(sizes: Sizes) -> Calls:
    return Calls(np.zeros(1, np.int64), np.zeros(sizes.entries), sizes.scratch(sizes.entries))


_calling = partial(Algorithm, rule=call_out, parameters=Hook, own=_no_calls, calls_out=True)
CALLING = {
    algorithm.name: algorithm
    for algorithm in (
        _calling(name="own-v"),
        _calling(name="own-q", actor=EPSILON_GREEDY, on_pairs=True),
        _calling(name="own-q-next", actor=CHOOSING_FIRST, on_pairs=True),
    )
}


class Caller:
    """One learner's side of the calls: the function's tables, its memory, and whether it has failed."""

    def __init__(self, function: Function, world: World, estimates: Floats, own: Calls) -> None:
        if getattr(world.description, "masked", False):
            raise InputError(f"{world.name} masks its actions, which a function of your own is not told of.")
        self._function, self._world, self._estimates, self._own = function, world, estimates, own
        self.arguments, self.printed = Arguments(1.0), ""
        self.failure: Failure | None = None
        self._memory: dict[Any, Any] = {}
        self._episode: list[tuple[int, int, float]] = []
        self._interrupted = False

        # An episode that ends in a state with estimates of its own needs a spare row of zeros to end in.
        states, on_pairs = len(world.states), "Q" in function.names
        spare = not world.has_model or bool(world.nonterminal[world.next_state[world.terminal]].any())
        self._cells: Ints | None = None  # each entry's, unless the table is the estimates themselves
        self._table, self._z = estimates, own.z
        if on_pairs:
            width = int(world.action_counts.max())
            self._cells = (
                world.state_of * width + np.arange(len(estimates)) - world.first_pair[world.state_of]
            )
            self._table = np.zeros((states + spare, width))
            self._table[:states][
                world.nonterminal
            ] = -np.inf  # an action that a state lacks is never the best
        elif spare:
            self._cells, self._table = np.arange(states), np.zeros(states + 1)
        if self._cells is not None:
            self._table.flat[self._cells], self._z = estimates, np.zeros_like(self._table)
        self._first = self._table.copy()

        record, returned = np.zeros(1, TRANSITION), np.zeros(1)
        self._record, self._returned = record, returned
        ended_as = np.where(world.nonterminal, states, np.arange(states))
        self._step = self._calls()
        next(self._step)
        self.hook = Hook(_CALLBACK(self._step.__next__), record[0], returned, world.alias, ended_as)
        self._fixed: tuple[Any, ...] = ()

    def _calls(self) -> Iterator[None]:
        (update, pick), names, cells = self._function.calling, self._function.names, self._cells
        record = self._record.view(np.uint8).data
        unpack, returned = struct.Struct(LAYOUT).unpack_from, cast(list[float], self._returned.data)
        keeps_episode, episode = "episode" in names, self._episode
        while True:
            try:
                while True:
                    yield
                    moved = unpack(record)
                    if record[_BEGINS]:
                        episode.clear()
                        if record[_FIRST]:
                            self._begin_run()
                    if self.failure:
                        continue
                    if keeps_episode:
                        self._remember(moved[:3])
                    result = update(*pick(moved + self._fixed))
                    if result is not None and isinstance(result, _NUMBERS):
                        returned[0] = float(result)
                    if cells is not None:
                        self._table.take(cells, out=self._estimates, mode="clip")
                        if "z" in names:
                            self._z.take(cells, out=self._own.z, mode="clip")
            except GeneratorExit:
                return
            except BaseException as error:  # the function is somebody else's code
                self._fail(error)

    def _begin_run(self) -> None:
        self._memory.clear()
        self._table[...], self._z[...] = self._first, 0.0

    def _remember(self, move: tuple[int, int, float]) -> None:
        self._episode.append(move)
        if len(self._episode) > LONGEST_EPISODE:
            raise MemoryError(f"`episode` has grown past {LONGEST_EPISODE:,} steps")

    def _fail(self, error: BaseException) -> None:
        self._interrupted |= isinstance(error, KeyboardInterrupt)
        world, moved, step = self._world, self._record[0], int(self._own.made[0])
        pair = int(world.first_pair[moved["state"]] + moved["action"])
        onward = "the end" if moved["terminated"] else world.label(int(moved["next_state"]))
        left = world.label(int(moved["state"]))
        move = f"{left}, {world.action_name(pair)}, reward {moved['reward']:g}, to {onward}"
        self.failure = Failure(
            step, f"{self._function.went_wrong(error)}. That was at step {step:,}: {move}."
        )

    @contextmanager
    def running(self, quietly: bool) -> Iterator[None]:
        """Around each call of the loop. `quietly`, what the function prints is kept, and not shown."""
        table, function, said = self._table, self._function, _LastWords()
        self._fixed = (table, table, self._z, self._memory, self._episode, *self.arguments)
        with ExitStack() as stack, np.errstate(all="ignore"):
            if quietly and threading.current_thread() is threading.main_thread():
                stack.enter_context(redirect_stdout(said))
                stack.enter_context(redirect_stderr(said))
            with watched(function.file, function.patience, self._own.made.item):
                yield
        self.printed = " ".join(said.words.split())
        if self._interrupted:
            self._interrupted = False
            raise KeyboardInterrupt

    def save(self) -> object:
        tables = () if self._cells is None else (self._table.copy(), self._z.copy())
        return tables, self._copy_of(self._memory), self._episode.copy(), self.failure

    def restore(self, saved: Any) -> None:
        tables, memory, episode, self.failure = saved
        self._memory, self._episode[:] = self._copy_of(memory), episode
        if tables:
            self._table[...], self._z[...] = tables

    def _copy_of(self, memory: dict[Any, Any]) -> dict[Any, Any]:
        """It may hold the very tables or episode that the function is given."""
        given = {id(part): part for part in (self._table, self._z, self._episode)}
        try:
            return deepcopy(memory, given)
        except Exception as error:
            cause = (
                f"{self._function.file}: going back needs a copy of memory, which cannot be made: {error}."
            )
            self.failure = self.failure or Failure(int(self._own.made[0]), cause)
            return {}


class _LastWords(io.StringIO):
    words = ""

    def write(self, text: str) -> int:
        self.words = (self.words + text)[-200:]
        return len(text)
