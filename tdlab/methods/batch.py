"""Batch TD(0): where TD(0) settles if it goes over all the data so far again and again."""

import math
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.explain.explanation import Equation, Role, Source, Term, Wording
from tdlab.explain.step import Step, replaced
from tdlab.learning.algorithm import Sizes
from tdlab.learning.compilable import compilable
from tdlab.learning.records import Update
from tdlab.learning.values import Transition, Values, entry_at, remembers_episode, replace_value, reward_at
from tdlab.methods.method import Method
from tdlab.methods.monte_carlo import AtTheEnd
from tdlab.methods.planning import Discount
from tdlab.words import plural


class Equations(NamedTuple):
    rows: Floats  # one for each entry: the weight of each V, then the sum of the rewards
    solved: Floats  # a copy, to solve in place
    first_values: Floats


def no_equations(sizes: Sizes) -> Equations:
    size = sizes.entries
    return Equations(np.zeros((size, size + 1)), sizes.scratch(size, size + 1), np.zeros(size))


@compilable
def batch_td(V: Values, step: Transition, p: Discount, own: Equations) -> None:
    """The V for which Σ [R + γ V(S′) − V(S)] = 0 over each state's visits so far   (section 6.3)

    That is one linear equation a state, and its answer is the exact values of the observed model.
    """
    if not (step.last and remembers_episode(V, step)):
        return
    size = len(V.estimates)
    for t in range(step.time + 1):
        entry = entry_at(V, t)
        if V.counts[entry] == 0:
            own.first_values[entry] = V.estimates[entry]
        V.counts[entry] += 1
        own.rows[entry, entry] += 1.0
        own.rows[entry, size] += reward_at(V, t)
        if t < step.time:
            own.rows[entry, entry_at(V, t + 1)] -= p.gamma
        elif not step.terminal:
            own.rows[entry, step.next_entry] -= p.gamma

    for entry in range(size):
        for column in range(size + 1):
            own.solved[entry, column] = own.rows[entry, column]
        if V.counts[entry] == 0:  # a state that has never been left keeps its value
            own.solved[entry, entry], own.solved[entry, size] = 1.0, V.estimates[entry]
    solve(own.solved, own.first_values)
    for entry in range(size):
        if V.counts[entry]:
            replace_value(V, entry, own.solved[entry, size], step.time)


@compilable
def solve(rows: Floats, otherwise: Floats) -> None:
    """Gaussian elimination, leaving the answers in the last column. The diagonal dominates, so no swaps."""
    size = len(rows)
    for i in range(size):
        if rows[i, i] < 1e-7:  # with γ 1, a loop from which the data show no way out
            rows[i, i], rows[i, size] = 1.0, math.inf if abs(rows[i, size]) > 1e-7 else otherwise[i]
        for other in range(i + 1, size):
            if rows[other, i] != 0.0:
                factor = rows[other, i] / rows[i, i]
                for j in range(i + 1, size + 1):
                    rows[other, j] -= factor * rows[i, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            if rows[i, j] != 0.0:
                rows[i, size] -= rows[i, j] * rows[j, size]
        rows[i, size] /= rows[i, i]


class AllTheData(AtTheEnd):
    lacks = "It does not solve again"

    def who_at_the_end(self, step: Step, many: str) -> Wording:
        episodes = plural(step.move.episode, "episode")
        return Wording(f"{many}, solved afresh", f"It solves again, on all that it has seen in {episodes}.")

    def shares(self, step: Step, times: range) -> Floats:
        return np.full(len(times), float(len(step.rows) > 0))

    def _onward(self, step: Step, entry: int) -> Floats:
        """γ × how often the entry has led to each."""
        weights: Floats = -step.own.rows[entry, :-1]
        weights[entry] += step.V.counts[entry]
        return weights

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        visits, weights = int(step.V.counts[update.entry]), self._onward(step, update.entry)
        reward = Term("mean R", float(step.own.rows[update.entry, -1]) / visits, Role.REWARD)
        ahead = float(weights[weights != 0] @ step.V.estimates[weights != 0]) / visits
        new = Term(f"new {step.names.entry(update.entry)}", update.new, Role.UPDATED)
        return (Equation(new, (reward, "+", Term("mean γ V(next)", ahead, Role.BORROWED))),)

    def short_sum(self, update: Update, name: str, p: Any) -> Equation:
        return replaced(update, name)

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        return tuple(map(Source, np.flatnonzero(self._onward(step, update.entry) > 1e-9).tolist()))


METHODS = [
    Method(
        name="batch-td",
        title="Batch TD",
        summary="Where TD(0) settles on all the data so far",
        section=(6, 3),
        rule=batch_td,
        parameters=Discount,
        own=no_equations,
        whole_episodes=True,
        most_states=256,
        explainer=AllTheData(),
    )
]
