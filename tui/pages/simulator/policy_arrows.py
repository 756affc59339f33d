"""Writing a policy's actions on the tiles of a map."""

from functools import lru_cache

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.exact import best_values
from tdlab.lab.learner import Learner
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.drawing.window import Window
from tdlab.tui.wording import sign_of

MOST_TIED_ACTIONS = 2  # More than this say little, and crowd a map.


def likeliest_actions(world: World, window: Window, policy: Floats, room: int) -> list[str]:
    """Return, for each cell, the actions to which the policy gives the most probability.

    Each text is at most `room` characters wide. It is empty if all of the state's actions are equally likely.
    """
    is_likeliest = (policy > 0) & (policy >= best_values(world, policy)[world.state_of] - 1e-12)
    # A state's likeliest actions are a set, which is held as the bits of one number.
    bits = np.where(is_likeliest, np.uint64(1) << world.action_of.astype(np.uint64), np.uint64(0))
    sets = np.zeros(len(world.states), np.uint64)
    sets[world.nonterminal] = np.bitwise_or.reduceat(bits, world.first_pair[:-1][world.nonterminal])
    sets[(np.bitwise_count(sets) == world.action_counts) & (world.action_counts > 1)] = 0
    cell_sets = np.where(window.states >= 0, sets[window.states], np.uint64(0)).tolist()
    texts = {actions: describe_actions(world.actions, actions, room) for actions in set(cell_sets)}
    return [texts[actions] for actions in cell_sets]


@lru_cache(maxsize=512)
def describe_actions(names: tuple[str, ...], actions: int, room: int) -> str:
    """Return arrows or names for the actions whose bits are set, or nothing if several do not fit."""
    signs = [sign_of(name) for action, name in enumerate(names) if actions >> action & 1]
    if len(signs) == 1:
        return fitting(room, signs[0], signs[0][:4], signs[0][0].upper())
    if len(signs) > MOST_TIED_ACTIONS:
        return ""
    separator = "" if all(len(sign) == 1 for sign in signs) else "/"
    text = separator.join(signs)
    return text if width_of(text) <= room else ""


def best_actions(learner: Learner, policy: Floats, state: int, room: int) -> str:
    """Return a state's best actions in `room` characters, or nothing if they all tie or do not fit."""
    world = learner.setup.world
    pairs = learner.open_pairs(state)
    best = [world.action_of[pair] for pair in pairs if policy[pair]]
    if len(best) == len(pairs) > 1:
        return ""
    return describe_actions(world.actions, sum(1 << int(action) for action in best), room)
