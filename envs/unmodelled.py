"""A world of which only the states and actions are known: it has no table, and so no truth."""

from tdlab.envs.description import Unmodelled
from tdlab.envs.table import layout_of, list_layout, policies_of
from tdlab.envs.world import Row, World, check_size
from tdlab.errors import InputError

END = "(end)"


def build_unmodelled(known: Unmodelled) -> World:
    if not (known.states and known.actions):
        raise InputError("A world needs at least one state and one action.")
    check_size(len(known.states), len(known.states) * len(known.actions), len(known.actions))
    states = {name: index for index, name in enumerate(dict.fromkeys([*known.states, *known.ends, END]))}
    actions = {name: index for index, name in enumerate(dict.fromkeys(known.actions))}
    # One placeholder outcome a pair, so that pairs are numbered as in any other world.
    rows = [
        Row(states[state], action, 1.0, states[END], 0.0, True)
        for state in dict.fromkeys(known.states)
        for action in actions.values()
    ]
    layout = layout_of(known.picture, states, known.states) if known.picture else list_layout(list(states))
    policies = policies_of(known.policies, dict.fromkeys(known.states, tuple(actions)), states, actions)
    return World(
        known, list(states), list(actions), rows, {states.get(known.start, 0): 1.0}, layout, policies
    )
