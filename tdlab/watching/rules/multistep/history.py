"""A run and its table, arranged for the questions that rules which span steps ask of them."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.rules.past_values import PastValues
from tdlab.watching.run import Parameter, Run, Steps, Table

MAX_CHANGES = 600_000  # Traces make many changes at each step. Later ones would add time, and no evidence.
MAX_CANDIDATES = 6
SAMPLE_SIZE = 5_000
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
    def past(self) -> PastValues:
        return PastValues(self.table, len(self.steps), MAX_CHANGES)

    @cached_property
    def entry(self) -> Ints:
        """The entry that gets the credit for each step. It is the visited one, except after `crediting`."""
        return self.visited

    @cached_property
    def visited(self) -> Ints:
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

    @cached_property
    def learns_only_at_ends(self) -> bool:
        return bool(self.steps.is_last[self.changed_step].all())

    def share_credited(self) -> float:
        """Return the share of a sample of changes that are to entries credited in the same episode."""
        sample = slice(None, None, len(self.changed_step) // SAMPLE_SIZE + 1)
        episode = self.steps.episode
        changed = self.key(episode[self.changed_step[sample]], self.changed_entry[sample])
        return float(np.isin(changed, self.key(episode, self.entry)).mean())

    def crediting(self, entries: Ints) -> History:
        """Return the history as a program sees it that gives each step's credit to these entries."""
        other = copy(self)
        other.entry = entries
        return other

    def with_rewards(self, rewards: Floats) -> History:
        other = copy(self)  # This keeps the cached properties, none of which depends on the rewards.
        other.run = replace(self.run, steps=replace(self.steps, reward=rewards))
        return other

    def key(self, step: Ints, entry: Ints) -> Ints:
        return step * self.table.first.size + entry

    def before(self, step: Ints, entry: Ints) -> Floats:
        return self.past.at(step, entry)

    def after(self, step: Ints, entry: Ints) -> Floats:
        return self.past.at(step + 1, entry)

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
