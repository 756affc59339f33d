"""A run and its table, arranged for the questions that rules which span steps ask of them."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.run import Parameter, Run, Steps, Table

MAX_CHANGES = 600_000  # Traces make many changes at each step. Later ones would add time, and no evidence.
MAX_CANDIDATES = 6
MIN_GAMMA = 0.5  # A smaller number is tried as γ only if it is declared as γ.


@dataclass
class History:
    """An entry is a state, or a state and an action, as one index. A key is an entry at some step."""

    run: Run
    table: Table

    @property
    def steps(self) -> Steps:
        return self.run.steps

    @property
    def width(self) -> int:
        return int(self.table.first.shape[1])

    @cached_property
    def entry(self) -> Ints:
        """The entry that was visited at each step."""
        return self.steps.state * self.width + self.steps.action * self.table.per_action

    @cached_property
    def next_entry(self) -> Ints:
        """The entry that each step led to. For Q, its action is only a guess at an episode's last step."""
        return self.steps.next_state * self.width + np.roll(self.steps.action, -1) * self.table.per_action

    @cached_property
    def was_cut_short(self) -> Flags:
        """Whether each step is the last one seen of an episode that had not reached a terminal state."""
        is_last = self.steps.is_last.copy()
        is_last[-1] = True
        return is_last & ~self.steps.terminated

    @cached_property
    def episode_start(self) -> Ints:
        return np.searchsorted(self.steps.episode, self.steps.episode)

    @cached_property
    def changed_step(self) -> Ints:
        return self.table.changes.step[:MAX_CHANGES]

    @cached_property
    def changed_entry(self) -> Ints:
        changes = self.table.changes
        return changes.state[:MAX_CHANGES] * self.width + changes.action[:MAX_CHANGES]

    @cached_property
    def change_counts(self) -> Ints:
        """How many entries changed after each step."""
        return np.bincount(self.table.changes.step, minlength=len(self.steps))

    def with_rewards(self, rewards: Floats) -> History:
        other = copy(self)  # This keeps the cached properties, none of which depends on the rewards.
        other.run = replace(self.run, steps=replace(self.steps, reward=rewards))
        return other

    def key(self, step: Ints, entry: Ints) -> Ints:
        return step * self.table.first.size + entry

    def before(self, step: Ints, entry: Ints) -> Floats:
        """Return each entry's value as its step was taken, which is before that step's updates."""
        places, values = self._values_by_entry
        return values[np.searchsorted(places, self._place(step, entry)) - 1]

    def after(self, step: Ints, entry: Ints) -> Floats:
        return self.before(step + 1, entry)

    def rows_before(self, step: Ints, state: Ints) -> Floats:
        """Return the values of all of each state's actions, as each step was taken."""
        return self.before(step[:, None], state[:, None] * self.width + np.arange(self.width))

    def changed_keys(self, stop: int) -> Ints:
        """Return the keys of the changes before a step."""
        count = np.searchsorted(self.changed_step, stop)
        return self.key(self.changed_step[:count], self.changed_entry[:count])

    def stop_after(self, count: int) -> int:
        """Return the end of a stretch that starts the run, and has this many steps that changed the table."""
        changing = np.flatnonzero(self.change_counts[: self.changed_step[-1] + 1])
        if len(self.table.changes) > MAX_CHANGES:
            changing = changing[:-1]  # Only some of the last one's changes are kept.
        return int(changing[:count][-1]) + 1

    def declared(self, parameter: Parameter) -> list[float]:
        """Return the first few values of the variables that are named as this parameter usually is."""
        values = [each.values[np.isfinite(each.values)] for each in self.run.declared_as(parameter)]
        distinct = dict.fromkeys(
            value
            for each in values
            for value in each[np.diff(each, prepend=np.nan) != 0][:MAX_CANDIDATES].tolist()
        )
        return list(distinct)[:MAX_CANDIDATES]

    def likely_gammas(self) -> list[float]:
        declared = [gamma for gamma in self.declared("gamma") if 0 < gamma <= 1]
        return declared or self._plausible_gammas()

    def possible_gammas(self) -> list[float]:
        swapped = [alpha for alpha in self.declared("alpha")[:1] if 0 < alpha < 1]
        return list(dict.fromkeys([*self.likely_gammas(), *self._plausible_gammas(), *swapped]))

    def is_written(self, parameter: Parameter, value: float) -> bool:
        """Return whether the program declares this value, or, if it declares none, has it as a number."""
        declared = [variable.values for variable in self.run.declared_as(parameter)]
        written = np.concatenate(declared or [np.array([1.0, *self.run.numbers])])
        return bool(np.any(np.abs(written - value) <= 1e-4 * value))

    def _plausible_gammas(self) -> list[float]:
        numbers = [number for number in self.run.numbers if MIN_GAMMA <= number < 1]
        roundest_first = sorted(numbers, key=lambda number: (len(str(number)) > len("0.999"), -number))
        return [1.0, *roundest_first[:MAX_CANDIDATES]]

    def _place(self, step: Ints, entry: Ints) -> Ints:
        return entry * (len(self.steps) + 2) + step + 1

    @cached_property
    def _values_by_entry(self) -> tuple[Ints, Floats]:
        """Every value that each entry had, sorted by entry and then by step. First values are at step -1."""
        entries = np.arange(self.table.first.size)
        first_places = self._place(np.full(len(entries), -1), entries)
        places = np.concatenate([first_places, self._place(self.changed_step, self.changed_entry)])
        values = np.concatenate([self.table.first.ravel(), self.table.changes.new[:MAX_CHANGES]])
        order = np.argsort(places, kind="stable")
        return places[order], values[order]
