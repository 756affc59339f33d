"""Building a random walk whose moves are jumps. As a list of transitions it would be too long to save."""

import numpy as np

from tdlab.envs.description import LongWalk
from tdlab.envs.world import Floats, Layout, World, check_size
from tdlab.errors import InputError

ACTIONS = ("left", "right")
RIGHT = ACTIONS.index("right")


def build_long_walk(walk: LongWalk) -> World:
    """Build a row of states numbered from 1, between two terminal states, with the start in the middle."""
    length = walk.length
    if length < 1 or walk.reach < 1:
        raise InputError("A walk needs a length and a reach of at least 1.")
    state_count = length + 2
    check_size(state_count, len(ACTIONS) * length * walk.reach)
    return World(
        walk,
        states=["(left)", *map(str, range(1, length + 1)), "(right)"],
        actions=ACTIONS,
        rows=_jump_outcomes(length, walk.reach),
        start={(length + 1) // 2: 1.0},
        layout=Layout(np.arange(state_count).reshape(1, 1, -1), marks={0: "-1", length + 1: "+1"}),
        policies={},
    )


def _jump_outcomes(length: int, reach: int) -> Floats:
    """Return a row for each outcome of a walk, with the columns of `Row`.

    A move jumps 1 to `reach` states with equal probability. All the jumps that would pass an end of the row
    make one outcome, which terminates and pays -1 on the left or +1 on the right.
    """
    state, action, distance = np.mgrid[1 : length + 1, 0 : len(ACTIONS), 1 : reach + 1].reshape(3, -1)
    direction = np.where(action == RIGHT, 1, -1)
    states_ahead = np.where(action == RIGHT, length - state, state - 1)

    terminal = distance > states_ahead
    probability = np.where(terminal, reach - states_ahead, 1) / reach
    next_state = state + direction * distance
    reward = np.where(terminal, direction, 0)
    noise = np.zeros(len(state))
    rows = np.column_stack((state, action, probability, next_state, reward, terminal, noise))
    overshoots = distance > states_ahead + 1
    return rows[~overshoots]
