"""Measuring how a program explores, by setting each action beside the values that it was chosen from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints

# A count contradicts an expected one only if it is off by this share, plus this many standard deviations.
RELATIVE_MARGIN = 0.05
STANDARD_DEVIATIONS = 5
PARTS = 4  # A run is also tested in this many parts, since a schedule can be right only on average.
TIE = 1e-9


def is_clearly_above(count: float, other: float) -> bool:
    """Return whether one count of random events exceeds another by more than chance can explain."""
    margin = RELATIVE_MARGIN * other + STANDARD_DEVIATIONS * np.sqrt(max(count, other))
    return bool(count > other + margin)


@dataclass(frozen=True)
class Choices:
    """The action of each step, with every row of values by which it may have been chosen.

    There are several, because SARSA chooses before its previous update, and double learning has two tables.
    """

    action: Ints
    rows: Floats  # The axes are the possible row, the step and the action. An unavailable action is NaN.
    is_learning: Flags

    @cached_property
    def _is_best(self) -> Flags:
        best = np.fmax.reduce(self.rows, axis=2, keepdims=True)
        return np.asarray(self.rows >= best - TIE * np.abs(np.nan_to_num(best)))

    @cached_property
    def is_available(self) -> Flags:
        return np.asarray(~np.isnan(self.rows[0]))

    @cached_property
    def is_worse(self) -> Flags:
        """For each step and action, whether it could only be taken by exploring, however ties are broken."""
        return self.is_available & ~self._is_best.any(axis=0)

    @cached_property
    def took_worse(self) -> Flags:
        return self.is_worse[np.arange(len(self.action)), self.action]

    @cached_property
    def left_argmax(self) -> Flags:
        """Whether each action differs from the first of the best, which is what `np.argmax` returns."""
        return np.asarray((self._is_best.argmax(axis=2) != self.action).any(axis=0))

    @cached_property
    def _action_counts(self) -> Ints:
        return np.maximum(self.is_available.sum(axis=1), 1)

    @cached_property
    def is_all_tied(self) -> Flags:
        return np.asarray(self._is_best.all(axis=(0, 2)))

    def negated(self) -> Choices:
        """Return the same choices, with the lowest value taken as the best."""
        return Choices(self.action, -self.rows, self.is_learning)

    def measured_epsilon(self) -> float:
        """Return the share of actions that were random, allowing for random ones that looked greedy."""
        shows_exploring = self.took_worse
        chance = self.is_worse.sum(axis=1) / self._action_counts
        if not chance[self.is_learning].any():  # Every row was a tie.
            shows_exploring = self.left_argmax
            chance = 1 - 1 / self._action_counts
        share = shows_exploring[self.is_learning].sum() / max(chance[self.is_learning].sum(), 1)
        return float(min(share, 1))

    def measured_schedule(self) -> Floats:
        """Return an ε for each step, which is the one that was measured over its part of the run."""
        parts = np.array_split(np.arange(len(self.action)), PARTS)
        choices = [Choices(self.action[part], self.rows[:, part], self.is_learning[part]) for part in parts]
        return np.repeat([each.measured_epsilon() for each in choices], [len(part) for part in parts])

    def explores_more_than(self, epsilon: Floats) -> bool:
        """Return whether more actions were worse than the best than an ε-greedy policy would take."""
        worse_counts = self.is_worse.sum(axis=1)
        expected = np.clip(epsilon, 0, 1) * worse_counts / self._action_counts
        # Episodes with no learning may be a random baseline, or be greedy and dilute the rest.
        return _exceeds(self.took_worse, expected) and _exceeds(
            self.took_worse[self.is_learning], expected[self.is_learning]
        )

    def explores_less_than(self, epsilon: Floats) -> bool:
        """Return whether fewer actions left the first of the best than an ε-greedy policy's would."""
        expected = np.clip(epsilon, 0, 1) * (1 - 1 / self._action_counts)
        return _exceeds(expected[self.is_learning], self.left_argmax[self.is_learning])

    def fits(self, epsilon: Floats) -> bool:
        """Return whether an ε-greedy policy, with this ε at each step, could have made these choices."""
        return not (self.explores_more_than(epsilon) or self.explores_less_than(epsilon))


def _exceeds(amounts: Floats | Flags, others: Floats | Flags) -> bool:
    """Return whether the amounts add up to clearly more than the others, in all or in any part of the run."""
    parts = zip(np.array_split(amounts, PARTS), np.array_split(others, PARTS), strict=True)
    totals = [(float(part.sum()), float(other.sum())) for part, other in [(amounts, others), *parts]]
    return any(is_clearly_above(total, other) for total, other in totals)
