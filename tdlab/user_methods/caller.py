"""The Python side of calling a user's function: its tables, its memory, and whether it has failed."""

import ctypes
import io
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from typing import Any, NamedTuple, cast

import numpy as np

from tdlab.envs.world import Floats, Ints, World
from tdlab.errors import InputError
from tdlab.learning.episodes import MAX_EPISODE_LENGTH
from tdlab.learning.method import Failure
from tdlab.user_methods.function import STEP_ARGUMENTS, UserFunction
from tdlab.user_methods.rule import Callback, CallMemory, UserParameters
from tdlab.user_methods.watchdog import time_limit

# The record of a transition has STEP_ARGUMENTS, in these `struct` types, and then two flags.
STEP_FORMAT = "qqdqqd??"
TRANSITION = np.dtype(
    list(zip((*STEP_ARGUMENTS, "begins_run", "begins_episode"), STEP_FORMAT + "??", strict=True)), align=True
)
BEGINS_RUN_OFFSET = struct.calcsize(STEP_FORMAT)
BEGINS_EPISODE_OFFSET = BEGINS_RUN_OFFSET + 1
FLOAT_TYPES = (float, np.floating)
MAX_PRINTED = 200  # characters


class _SavedCalls(NamedTuple):
    table: Floats | None
    z: Floats | None
    memory: dict[Any, Any]
    episode: list[tuple[int, int, float]]
    failure: Failure | None


class FunctionCaller:
    """Calls a user's function for one learner.

    The function works directly on the learner's estimates where their shapes agree. Otherwise it has a table
    of its own, which is copied into the estimates after each call.
    """

    def __init__(self, function: UserFunction, world: World, estimates: Floats, calls: CallMemory) -> None:
        if getattr(world.description, "masked", False):
            raise InputError(f"{world.name} masks its actions, which a function of your own is not told of.")
        self.failure: Failure | None = None
        self.printed = ""
        self._function = function
        self._world = world
        self._estimates = estimates
        self._calls = calls
        self._parameters: tuple[Any, ...] = ()
        self._lasting_arguments: tuple[Any, ...] = ()
        self._memory: dict[Any, Any] = {}
        self._episode: list[tuple[int, int, float]] = []
        self._was_interrupted = False

        self._table, self._cell_of_entry = _table_for(function, world, estimates)
        self._z = calls.z if self._cell_of_entry is None else np.zeros_like(self._table)
        self._first_table = self._table.copy()

        self._record = np.zeros(1, TRANSITION)
        self._returned = np.zeros(1)
        self._generator = self._serve_calls()
        next(self._generator)
        state_count = len(world.states)
        self._callback = Callback(
            call=ctypes.CFUNCTYPE(None)(self._generator.__next__),
            transition=self._record[0],
            returned=self._returned,
            terminal_row=np.where(world.nonterminal, state_count, np.arange(state_count)),
            is_per_action="Q" in function.names,
        )

    def loop_parameters(self, parameters: UserParameters) -> Callback:
        self._parameters = parameters
        return self._callback

    @contextmanager
    def running(self, quietly: bool) -> Iterator[None]:
        """Put a time limit on each call. If `quietly`, keep what it prints instead of showing that."""
        table = self._table
        self._lasting_arguments = (table, table, self._z, self._memory, self._episode, *self._parameters)
        output = _LatestOutput()
        with ExitStack() as stack, np.errstate(all="ignore"):
            if quietly and threading.current_thread() is threading.main_thread():
                stack.enter_context(redirect_stdout(output))
                stack.enter_context(redirect_stderr(output))
            with time_limit(self._function.file, self._function.seconds_per_call, self._calls.calls.item):
                yield
        self.printed = " ".join(output.text.split())
        if self._was_interrupted:
            self._was_interrupted = False
            raise KeyboardInterrupt

    def _serve_calls(self) -> Iterator[None]:
        """Call the function once each time that this generator is resumed.

        Resuming a generator is faster than calling a function. It is also inside the `try` from the first
        instruction, which matters because ctypes would lose any exception that escaped, even ctrl+c.
        """
        call, select = self._function.invocation
        wants_episode = "episode" in self._function.names
        wants_z = "z" in self._function.names
        cell_of_entry = self._cell_of_entry
        record = self._record.view(np.uint8).data
        unpack = struct.Struct(STEP_FORMAT).unpack_from
        returned = cast(list[float], self._returned.data)
        while True:
            try:
                yield
                step_arguments = unpack(record)
                if record[BEGINS_EPISODE_OFFSET]:
                    self._episode.clear()
                    if record[BEGINS_RUN_OFFSET]:
                        self._begin_run()
                if self.failure:
                    continue
                if wants_episode:
                    self._extend_episode(step_arguments[:3])

                result = call(*select(step_arguments + self._lasting_arguments))

                if result is not None and isinstance(result, FLOAT_TYPES):
                    returned[0] = float(result)
                if cell_of_entry is not None:
                    self._table.take(cell_of_entry, out=self._estimates, mode="clip")
                    if wants_z:
                        self._z.take(cell_of_entry, out=self._calls.z, mode="clip")
            except GeneratorExit:
                return
            except BaseException as error:  # The user's code can raise anything.
                self._fail(error)

    def _begin_run(self) -> None:
        self._memory.clear()
        self._table[...] = self._first_table
        self._z[...] = 0.0

    def _extend_episode(self, state_action_reward: tuple[int, int, float]) -> None:
        self._episode.append(state_action_reward)
        if len(self._episode) > MAX_EPISODE_LENGTH:
            raise MemoryError(f"`episode` has grown past {MAX_EPISODE_LENGTH:,} steps")

    def _fail(self, error: BaseException) -> None:
        """Stop calling the function, and keep a message that names the error and the transition."""
        if isinstance(error, KeyboardInterrupt):
            self._was_interrupted = True
        world = self._world
        record = self._record[0]
        state = world.label(int(record["state"]))
        action = world.action_name(int(world.first_pair[record["state"]] + record["action"]))
        next_state = "the end" if record["terminated"] else world.label(int(record["next_state"]))
        transition = f"{state}, {action}, reward {record['reward']:g}, to {next_state}"
        step = int(self._calls.calls[0])
        self.failure = Failure(
            step, f"{self._function.note_error(error)}. That was at step {step:,}: {transition}."
        )

    def save(self) -> _SavedCalls:
        """Copy what the function keeps. Tables that are the learner's own are saved with the workspace."""
        has_own_tables = self._cell_of_entry is not None
        memory = self._copy_memory(self._memory)
        return _SavedCalls(
            table=self._table.copy() if has_own_tables else None,
            z=self._z.copy() if has_own_tables else None,
            memory=memory,
            episode=self._episode.copy(),
            failure=self.failure,
        )

    def restore(self, saved: _SavedCalls) -> None:
        self.failure = saved.failure
        self._memory = self._copy_memory(saved.memory)
        self._episode[:] = saved.episode
        if saved.table is not None and saved.z is not None:
            self._table[...] = saved.table
            self._z[...] = saved.z

    def _copy_memory(self, memory: dict[Any, Any]) -> dict[Any, Any]:
        """Return a deep copy. Where it refers to the table, z or the episode, the copy refers to them too."""
        not_copied = {id(argument): argument for argument in (self._table, self._z, self._episode)}
        try:
            return deepcopy(memory, not_copied)
        except Exception as error:
            message = (
                f"{self._function.file}: going back needs a copy of memory, which cannot be made: {error}."
            )
            self.failure = self.failure or Failure(int(self._calls.calls[0]), message)
            return {}


def _table_for(function: UserFunction, world: World, estimates: Floats) -> tuple[Floats, Ints | None]:
    """Return the table that the function is given, and the flat index in it of each of the learner's entries.

    The indices are None if the table is the learner's own array. A function expects zeros at a terminal
    state. So if an episode can end in a state that has estimates, the table gets a spare row of zeros.
    """
    state_count = len(world.states)
    ends_in_ordinary_state = bool(world.nonterminal[world.next_state[world.terminal]].any())
    spare_rows = 1 if ends_in_ordinary_state or not world.has_model else 0

    if "Q" in function.names:
        width = int(world.action_counts.max())
        table = np.zeros((state_count + spare_rows, width))
        table[:state_count][world.nonterminal] = -np.inf  # An action that a state lacks is never the best.
        action_of_pair = np.arange(len(estimates)) - world.first_pair[world.state_of]
        cell_of_entry = world.state_of * width + action_of_pair
        table.flat[cell_of_entry] = estimates
        return table, cell_of_entry
    if spare_rows:
        return np.append(estimates, 0.0), np.arange(state_count)
    return estimates, None


class _LatestOutput(io.StringIO):
    """A stream that keeps only the last few characters written to it."""

    text = ""

    def write(self, text: str) -> int:
        self.text = (self.text + text)[-MAX_PRINTED:]
        return len(text)
