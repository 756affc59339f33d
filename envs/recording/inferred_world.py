"""Inferring a world's states and actions from episodes that came with no world."""

from collections.abc import Mapping

import numpy as np
from msgspec import structs

from tdlab.envs.description import DEFAULT_ACTION, Unmodelled
from tdlab.envs.world import CUT, TERMINAL
lazy from tdlab.envs.readers.written import FLAGGED_DONE, NOT_GIVEN, Written

MAX_DIGITS = 18  # A longer run of digits is sorted as a name, and not as a number.


def own_world(episodes: Written, name: str) -> Unmodelled:
    """Describe a world, called `name`, that has just the states and actions that the episodes mention.

    A state is nonterminal if some transition leaves it, or if an episode is cut short in it.
    Every action is available in every state.
    """
    is_nonterminal = np.zeros(len(episodes.names), np.bool_)
    is_nonterminal[episodes.state] = True
    is_cut_in_named_state = (episodes.ending == CUT) & (episodes.next_state != NOT_GIVEN)
    is_nonterminal[episodes.next_state[is_cut_in_named_state]] = True

    states = [episodes.names[index] for index in np.flatnonzero(is_nonterminal).tolist()]
    if all(state.isascii() and state.isdigit() and len(state) <= MAX_DIGITS for state in states):
        states.sort(key=int)
    actions = episodes.action_names or [DEFAULT_ACTION]
    return Unmodelled(name=name, states=tuple(states), actions=tuple(actions))


def with_estimated_states(
    description: Unmodelled, episodes: Written, estimates: Mapping[str, float]
) -> Unmodelled:
    """Return the description with the states added that no episode leaves, but that have a first estimate.

    The keys of `estimates` are states, such as `A`, or states with an action, such as `A:left`.
    A terminal state is worth 0, so a state with another estimate is one where the episodes were cut short.
    It remains terminal if the file says that it is.
    """
    marked_terminal = episodes.next_state[np.isin(episodes.ending, (TERMINAL, FLAGGED_DONE))]
    states = list(description.states)
    ends = []
    for index, name in enumerate(episodes.names):
        has_action_estimate = any(f"{name}:{action}" in estimates for action in description.actions)
        has_estimate = has_action_estimate or name in estimates
        if not has_estimate or name in description.states:
            continue
        estimate_implies_nonterminal = has_action_estimate or estimates[name] != 0
        if estimate_implies_nonterminal and index not in marked_terminal:
            states.append(name)
        else:
            ends.append(name)
    return structs.replace(description, states=tuple(states), ends=tuple(ends))
