"""What a watched program learned from recorded steps, as plain data."""

from dataclasses import dataclass, field, replace

import numpy as np

from tdlab.envs.world import Floats, Ints

NOT_RECORDED = -1


def _no_floats() -> Floats:
    return np.zeros(0)


def _no_ints() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False, kw_only=True)
class RecordedProgram:
    """The history of a program's table, and what a built-in method needs in order to keep in step with it.

    An entry is one of the world's states in a table of V, and one of its pairs in a table of Q.
    """

    per_action: bool
    first: Floats  # These are the first estimates, by entry.
    is_single_precision: bool = False
    note: str = ""  # This tells the user what is shown.

    # These have an element for each change to the table, in order. Steps count from 0.
    change_step: Ints
    change_entry: Ints
    change_value: Floats

    # Each of these arrays has an element for each step, or is empty if there is nothing to say.
    lines: tuple[str, ...] = ()  # These are the lines of the program that wrote to the table.
    line: Ints = field(default_factory=_no_ints)  # This is an index into `lines`, or NOT_RECORDED.
    alpha_factor: Floats = field(default_factory=_no_floats)  # It multiplies α. At 0, nothing is learned.
    epsilon_factor: Floats = field(default_factory=_no_floats)  # It multiplies ε.
    next_action: Ints = field(default_factory=_no_ints)  # This is A′ at a cut, and otherwise NOT_RECORDED.
    coin: Ints = field(default_factory=_no_ints)  # This is 1 where double learning updated its second table.

    @property
    def common_first_estimate(self) -> float:
        """The number that every estimate starts from, or 0 if they differ."""
        return float(self.first[0]) if (self.first == self.first[0]).all() else 0.0

    def first_steps(self, count: int) -> RecordedProgram:
        """Return what the program did in just this many steps."""
        is_kept = self.change_step < count
        return replace(
            self,
            change_step=self.change_step[is_kept],
            change_entry=self.change_entry[is_kept],
            change_value=self.change_value[is_kept],
            line=self.line[:count],
            alpha_factor=self.alpha_factor[:count],
            epsilon_factor=self.epsilon_factor[:count],
            next_action=self.next_action[:count],
            coin=self.coin[:count],
        )

    def line_at(self, step: int) -> str:
        """Return the line that wrote to the table at this step, or "" if that is not known."""
        index = self.line[step] if len(self.line) else NOT_RECORDED
        return "" if index == NOT_RECORDED else self.lines[index]
