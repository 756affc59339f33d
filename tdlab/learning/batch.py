"""Batch TD(0): where TD(0) settles if it goes over all the data so far again and again."""

import math

from tdlab.envs.world import Floats
from tdlab.learning.compilable import compilable
from tdlab.learning.tables import (
    Parameters,
    Tables,
    Transition,
    entry_at,
    remembers_episode,
    replace_value,
    reward_at,
)

MOST_BATCH_STATES = 256


def batch_room(states: int, entries: int) -> int:
    """The equations, a copy to solve in place, and each entry's first value."""
    return 2 * entries * (entries + 1) + entries


@compilable
def batch_td(learner: Tables, step: Transition, p: Parameters) -> None:
    """The V for which Σ [R + γ V(S′) − V(S)] = 0 over each state's visits so far   (section 6.3)

    That is one linear equation a state, and its answer is the exact values of the observed model.
    """
    if not (step.last and remembers_episode(learner, step)):
        return
    size, work = len(learner.values), learner.work
    width = size + 1  # a row holds the weight of each V, then the sum of the rewards
    for t in range(step.time + 1):
        entry = entry_at(learner, t)
        if learner.counts[entry] == 0:
            work[2 * size * width + entry] = learner.values[entry]
        learner.counts[entry] += 1
        work[entry * width + entry] += 1.0
        work[entry * width + size] += reward_at(learner, t)
        if t < step.time:
            work[entry * width + entry_at(learner, t + 1)] -= p.gamma
        elif not step.terminal:
            work[entry * width + step.next_entry] -= p.gamma

    copy = size * width
    for cell in range(copy):
        work[copy + cell] = work[cell]
    for entry in range(size):
        if learner.counts[entry] == 0:  # a state that has never been left keeps its value
            work[copy + entry * width + entry], work[copy + entry * width + size] = 1.0, learner.values[entry]
    _solve(work, copy, size)
    for entry in range(size):
        if learner.counts[entry]:
            replace_value(learner, entry, work[copy + entry * width + size], step.time)


@compilable
def _solve(work: Floats, first: int, size: int) -> None:
    """Gaussian elimination, leaving the answers in the last column. The diagonal dominates, so no swaps."""
    width = size + 1
    for i in range(size):
        row = first + i * width
        if work[row + i] < 1e-7:  # with γ 1, a loop from which the data show no way out
            pays = abs(work[row + size]) > 1e-7
            work[row + i], work[row + size] = 1.0, math.inf if pays else work[2 * first + i]
        for other in range(row + width, first + size * width, width):
            if work[other + i] != 0.0:
                factor = work[other + i] / work[row + i]
                for j in range(i + 1, width):
                    work[other + j] -= factor * work[row + j]
    for i in range(size - 1, -1, -1):
        row = first + i * width
        for j in range(i + 1, size):
            if work[row + j] != 0.0:
                work[row + size] -= work[row + j] * work[first + j * width + size]
        work[row + size] /= work[row + i]
