"""Building a random walk whose moves are jumps. As a list of transitions it would be too long to save."""

import numpy as np

from tdlab.envs.description import LongWalk
from tdlab.envs.world import Layout, World, check_size
from tdlab.errors import InputError


def build_long_walk(walk: LongWalk) -> World:
    """Left or right, by 1 to `reach` states with equal chance. A jump past either end ends there."""
    length, reach = walk.length, walk.reach
    if min(length, reach) < 1:
        raise InputError("A walk needs a length and a reach of at least 1.")
    check_size(length + 2, 2 * length * reach)
    state, action, jump = (axis.ravel() for axis in np.mgrid[1 : length + 1, 0:2, 1 : reach + 1])
    room = np.where(action, length - state, state - 1)  # before the end
    state, action, jump, room = (column[jump <= room + 1] for column in (state, action, jump, room))
    way, ends = 2 * action - 1, jump > room
    chance = np.where(ends, reach - room, 1) / reach
    rows = np.column_stack((state, action, chance, state + way * jump, way * ends, ends, 0 * state))
    names = ["(left)", *map(str, range(1, length + 1)), "(right)"]
    layout = Layout(np.arange(length + 2).reshape(1, 1, -1), {0: "-1", length + 1: "+1"})
    return World(walk, names, ["left", "right"], rows, {(length + 1) // 2: 1.0}, layout, {})
