"""Building a world of which only the states and actions are known, so that it has no true values."""

from tdlab.envs.description import Unmodelled
from tdlab.envs.layouts import list_layout, picture_layout
from tdlab.envs.table import index_names, read_policies
from tdlab.envs.world import Row, World, check_size
from tdlab.errors import InputError

END = "(end)"  # The terminal state that stands for any that has no name.


def build_unmodelled(description: Unmodelled) -> World:
    """Build a world with no model, in which every action is available in every nonterminal state."""
    if not (description.states and description.actions):
        raise InputError("A world needs at least one state and one action.")
    state_count = len(description.states)
    action_count = len(description.actions)
    check_size(state_count, state_count * action_count, action_count)

    states = index_names([*description.states, *description.ends, END])
    actions = index_names(description.actions)
    available_actions = dict.fromkeys(description.states, tuple(actions))
    # Each pair gets one placeholder outcome, so that pairs are numbered as in any other world.
    rows = [
        Row(states[state], action, probability=1.0, next_state=states[END], reward=0.0, terminal=True)
        for state in available_actions
        for action in actions.values()
    ]
    if description.picture:
        layout = picture_layout(description.picture, states, required_states=description.states)
    else:
        layout = list_layout(list(states))
    policies = read_policies(description.policies, available_actions, states, actions)
    start = {states.get(description.start, 0): 1.0}
    return World(description, list(states), list(actions), rows, start, layout, policies)
