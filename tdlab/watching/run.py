"""What was seen of a program, as plain data. Every diagnosis reads this, and nothing else of the program."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints

# A state, an action or a place in a table, as a flat tuple. The state 7 is (7,), and so is the key "7".
type Key = tuple[int | float | str, ...]
type Parameter = Literal["alpha", "gamma", "epsilon", "epsilon_decay", "lambda", "n"]

SPARSE_SHARE = 0.05  # Rewards are sparse if fewer steps than this have one.


class SourceLine(NamedTuple):
    file: str
    number: int
    text: str


@dataclass(frozen=True)
class Steps:
    """The calls of `env.step`, with an element of each array for each. States and actions are indices."""

    episode: Ints  # Episodes count from 0.
    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    terminated: Flags
    truncated: Flags

    def __len__(self) -> int:
        return len(self.state)

    @property
    def has_sparse_rewards(self) -> bool:
        return bool(np.mean(self.reward != 0) < SPARSE_SHARE)

    @cached_property
    def is_last(self) -> Flags:
        """Whether each step was the last before a reset, which may come before the episode has ended."""
        last_has_ended = self.terminated[-1:] | self.truncated[-1:]
        return np.concatenate([np.diff(self.episode) != 0, last_has_ended])

    @cached_property
    def episodes(self) -> list[range]:
        """The indices of each episode's steps. The last episode may be unfinished."""
        starts = np.flatnonzero(np.diff(self.episode, prepend=-1)).tolist()
        return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(self)], strict=False)]


@dataclass(frozen=True)
class Changes:
    """Every change to a table, in order, with one element of each array for each changed entry.

    A change belongs to the latest step before it. Two writes to one entry between steps are seen as one.
    """

    step: Ints
    state: Ints
    action: Ints  # This is 0 in a table of state values.
    old: Floats  # This is NaN if the entry was created with a first value that could not be seen.
    new: Floats

    def __len__(self) -> int:
        return len(self.step)


@dataclass(frozen=True)
class Table:
    """A variable that holds estimates, read as an array with a row for each state."""

    name: str
    per_action: bool  # It holds Q, with a column for each action. Otherwise it holds V, in one column.
    holds_integers: bool
    first: Floats  # An entry is NaN if its first value could not be seen, or if the table lacks it.
    changes: Changes
    lines: list[SourceLine | None]  # For each step, this is the line that wrote to the table, if known.
    shares_rows: bool = False  # All its rows are one and the same object, as in `[[0] * 4] * 16`.
    aliases: frozenset[str] = frozenset()  # These are all the names by which the program knows it.

    @cached_property
    def last(self) -> Floats:
        values = self.first.copy()
        values[self.changes.state, self.changes.action] = self.changes.new  # The latest of repeats is kept.
        return values

    def replay(self, step_count: int) -> Iterator[tuple[Floats, slice]]:
        """For each step, yield the table as it was at that step, and the part of `changes` that followed.

        The same array is yielded each time, so copy anything that must last.
        """
        values = self.first.copy()
        changes = self.changes
        bounds = np.searchsorted(changes.step, np.arange(step_count + 1)).tolist()
        for step in range(step_count):
            part = slice(bounds[step], bounds[step + 1])
            yield values, part
            if part.stop > part.start:
                values[changes.state[part], changes.action[part]] = changes.new[part]


class Declared(NamedTuple):
    """A variable with one of the usual names of a parameter, such as `lr` for α."""

    name: str
    parameter: Parameter
    values: Floats  # This is its value as each step was taken, or NaN while it did not exist.


class Checkpoint(NamedTuple):
    """How things stood some time after the last of a run's `steps`, while the program went on learning."""

    step: int  # This many steps had been taken, counting from the start of the run.
    episode: int  # This is the number of the episode that was under way.
    tables: tuple[Floats, ...]  # These are the values of each of the run's `tables`.
    declared: dict[str, float]  # This has the value of each of the run's `declared`, by name.


@dataclass(frozen=True)
class Run:
    env: Any  # This is the environment, without our wrapper.
    states: list[Key]  # For a Discrete space, state i is (i,). Otherwise they are in order of appearance.
    actions: list[Key]
    steps: Steps
    tables: tuple[Table, ...]  # There are two for double learning, and none if no estimates were found.
    declared: tuple[Declared, ...]
    numbers: tuple[float, ...]  # These are all the numbers from 0 to 1 in the program's text and variables.
    files: tuple[str, ...]  # These name the files or notebook cells whose text `linecache` can give.
    is_complete: bool  # The recording reaches the end of the learning, and was not cut off by a limit.
    # Recording every step is costly. Once it has stopped, a program is followed further with checkpoints.
    # The last has the best table for judging the greedy policy, and together they show how ε goes on.
    checkpoints: tuple[Checkpoint, ...] = ()
    is_last_checkpoint_final: bool = False  # The learning had ended by the last checkpoint.
    is_restarted: bool = False  # The program went on to a second run, with a fresh table, which is left out.
    why_no_table: str = ""  # If `tables` is empty, this explains why, in sentences for the user.

    def declared_as(self, parameter: Parameter) -> list[Declared]:
        return [variable for variable in self.declared if variable.parameter == parameter]
