"""Batch TD(0): where TD(0) settles if it goes over all the data so far again and again (section 6.3).

It settles where each state's TD errors add up to 0. That is one linear equation for each state, so this
solves the equations instead of repeating the updates. The answer is exact for the observed model.
"""

import math
from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import GammaOnly
from tdlab.learning.purposes import Prediction
from tdlab.learning.schedules import AFTER_EACH_EPISODE
from tdlab.learning.table import Table

NEGLIGIBLE = 1e-7


class LinearSystem(NamedTuple):
    """Row s says that Σ [V(s) − γ V(S′)] = Σ R, over the visits to s. The last column holds Σ R."""

    rows: Floats
    solved: Floats  # a copy, which is solved in place
    first_values: Floats  # by state: its estimate before its first visit


def empty_system(build: MemoryBuilder) -> LinearSystem:
    states = build.entry_count
    return LinearSystem(np.zeros((states, states + 1)), build.scratch(states, states + 1), np.zeros(states))


@compilable
def batch_td(V: Table, system: LinearSystem, step: Transition, p: GammaOnly) -> None:
    """Once the episode is over, add its transitions to the equations, and solve them again."""
    if not step.is_last:
        return
    add_episode(V, system, step, p.gamma)

    states = len(system.rows)
    for state in range(states):
        for column in range(states + 1):
            system.solved[state, column] = system.rows[state, column]
        if V.visits(state) == 0:  # A state that has never been left keeps its value.
            system.solved[state, state] = 1.0
            system.solved[state, states] = V.at(state)
    solve(system.solved, system.first_values)

    for state in range(states):
        if V.visits(state) > 0:
            V.assign(state, system.solved[state, states])


@compilable
def add_episode(V: Table, system: LinearSystem, step: Transition, gamma: float) -> None:
    episode = step.episode
    reward_column = len(system.rows)
    for t in range(step.time + 1):
        state = episode.state(t)
        if V.visits(state) == 0:
            system.first_values[state] = V.at(state)
        V.count_visit(state)
        system.rows[state, state] += 1.0
        system.rows[state, reward_column] += episode.reward(t + 1)
        if t < step.time:
            system.rows[state, episode.state(t + 1)] -= gamma
        elif not step.is_terminal:
            system.rows[state, step.next_state] -= gamma


@compilable
def solve(rows: Floats, first_values: Floats) -> None:
    """Solve by Gaussian elimination, and leave the answers in the last column.

    The diagonal dominates, so rows need no swapping. With γ = 1, the data may show a loop with no way out.
    Its value is infinite if it pays anything, and otherwise stays at its first value.
    """
    size = len(rows)
    for i in range(size):
        if rows[i, i] < NEGLIGIBLE:
            rows[i, i] = 1.0
            rows[i, size] = math.inf if abs(rows[i, size]) > NEGLIGIBLE else first_values[i]
        for below in range(i + 1, size):
            if rows[below, i] != 0.0:
                factor = rows[below, i] / rows[i, i]
                for j in range(i + 1, size + 1):
                    rows[below, j] -= factor * rows[i, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            if rows[i, j] != 0.0:
                rows[i, size] -= rows[i, j] * rows[j, size]
        rows[i, size] /= rows[i, i]


METHOD = Method(
    name="batch-td",
    title="Batch TD",
    summary="Where TD(0) settles on all the data so far",
    section=(6, 3),
    purpose=Prediction(),
    schedule=AFTER_EACH_EPISODE,
    rule=Rule(
        function=batch_td,
        parameters=GammaOnly,
        memory=empty_system,
        max_states=256,
        equation="The V for which Σ [R + γ V(S′) − V(S)] = 0 over each state's visits so far",
    ),
)
