"""Converting episodes from the names in a file to the state and pair indices of a world."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.envs.recording.episodes import Recording
from tdlab.envs.recording.outcomes import MISSING, Match, Transition, match_transition
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Flags, Floats, Ints, World
from tdlab.errors import InputError, at_line, quote, unknown
lazy from tdlab.envs.readers.columns import columns_in
lazy from tdlab.envs.readers.rows import read_exported_sheet
lazy from tdlab.envs.readers.written import (
    FLAGGED_DONE,
    NOT_GIVEN,
    UNEXPLAINED_END,
    Written,
    read_transitions,
)

COMPASS = {"west": "left", "south": "down", "east": "right", "north": "up"}


class _Transitions(NamedTuple):
    """The fields of `Transition`, as arrays with an element for each transition."""

    state: Ints
    action: Ints
    next_state: Ints
    reward: Floats
    ending: Ints


def from_csv(text: str, world: World) -> Recording:
    """Read the episodes that `Recording.as_csv` wrote.

    They were accepted when they were first read, so they are not validated against the world's model again.
    """
    sheet = read_exported_sheet(text)
    columns = columns_in(sheet.header.names if sheet.header else [])
    if not {"state", "reward"} <= set(columns):
        raise InputError("Its episodes need columns named state and reward.")
    recording = record(read_transitions(sheet, columns), world, validate=False)
    return replace(recording, input_format="")


def record(episodes: Written, world: World, validate: bool = True) -> Recording:
    """Express a file's episodes in the states and actions of a world.

    With `validate`, raise InputError at the first transition that the world's model cannot produce.
    """
    numbered = _number_transitions(episodes, world)
    matches = _match_all(world, numbered, episodes.line, validate)
    pair, default_next_state, ending = matches.T.copy()
    return Recording(
        world,
        pair=pair,
        reward=episodes.reward,
        next_state=np.where(numbered.next_state == MISSING, default_next_state, numbered.next_state),
        ending=ending,
        has_actions=bool(episodes.action_names) or len(world.actions) == 1,
        input_format=episodes.how,
    )


def _number_transitions(episodes: Written, world: World) -> _Transitions:
    """Replace the file's numbering of states and actions with the world's, and check that they exist."""
    # Each lookup array ends in an extra element, which is selected by the index -1 of an omitted name.
    states = [world.state_called(name) for name in episodes.names]
    state_lookup = np.array([*(MISSING if state is None else state for state in states), MISSING])
    is_nonterminal = np.append(world.nonterminal, False)[state_lookup]

    # Where the file does not say how an episode stops, it was cut short unless its last state is terminal.
    inferred_ending = np.where(is_nonterminal[episodes.next_state], CUT, TERMINAL)
    ending = np.where(episodes.ending == UNEXPLAINED_END, inferred_ending, episodes.ending)

    _refuse_invalid_state(episodes, world, episodes.state, ~is_nonterminal[episodes.state])
    needs_next_state = np.isin(ending, (GOES_ON, CUT))
    lacks_next_state = needs_next_state & ~is_nonterminal[episodes.next_state]
    _refuse_invalid_state(episodes, world, episodes.next_state, lacks_next_state)

    actions = []
    for index, name in enumerate(episodes.action_names):
        first_use = (episodes.action == index).argmax()
        actions.append(_find_action(world, name, int(episodes.line[first_use])))
    action_lookup = np.array([*actions, MISSING])

    return _Transitions(
        state=state_lookup[episodes.state],
        action=action_lookup[episodes.action],
        next_state=state_lookup[episodes.next_state],
        reward=episodes.reward,
        ending=ending,
    )


def _refuse_invalid_state(episodes: Written, world: World, name_indices: Ints, is_invalid: Flags) -> None:
    """Raise InputError for the first flagged transition, whose state is omitted, unknown or terminal.

    `name_indices` has each transition's state, as an index into `episodes.names`.
    """
    if not is_invalid.any():
        return
    first = is_invalid.argmax()
    line = int(episodes.line[first])
    if name_indices[first] == NOT_GIVEN:
        raise at_line(line, "an episode that is cut short needs its next state.")
    name = episodes.names[name_indices[first]]
    if world.state_called(name) is None:
        raise at_line(line, str(unknown("state", name, world.states)))
    raise at_line(line, f"{quote(name)} is a wall or an end in {world.name}, but the episode goes on.")


def _find_action(world: World, name: str, line: int) -> int:
    """Return the index of the action that a file gives by name, by number or by compass point.

    Case is ignored. `line` is the place in the file to report if the world has no such action.
    """
    if name in world.actions:
        return world.actions.index(name)
    by_number = {str(index): index for index in range(len(world.actions))}
    by_name = {action.casefold(): index for index, action in enumerate(world.actions)}
    spellings = by_number | by_name
    spelling = name.casefold()
    if spelling not in spellings:
        spelling = COMPASS.get(spelling, "")
    if spelling not in spellings:
        raise at_line(line, str(unknown("action", name, world.actions)))
    return spellings[spelling]


def _match_all(world: World, numbered: _Transitions, lines: Ints, validate: bool) -> Ints:
    """Return a row for each transition, with the fields of its `Match`.

    A long log repeats a few transitions many times, so each distinct one is matched only once.
    They are taken in the file's order, so that an error names the earliest line.
    """
    keys = _transition_keys(world, numbered)
    _, first_rows, group_of_row = np.unique(keys, return_index=True, return_inverse=True)
    matches = np.zeros((len(first_rows), len(Match._fields)), np.int64)
    for group in np.argsort(first_rows).tolist():
        row = first_rows[group]
        transition = Transition(
            state=int(numbered.state[row]),
            action=int(numbered.action[row]),
            next_state=int(numbered.next_state[row]),
            reward=float(numbered.reward[row]),
            ending=int(numbered.ending[row]),
        )
        try:
            matches[group] = match_transition(world, transition, validate)
        except InputError as error:
            raise at_line(int(lines[row]), str(error)) from error
    return matches[group_of_row]


def _transition_keys(world: World, numbered: _Transitions) -> Ints:
    """Return an integer for each transition, which is shared only by transitions that match alike.

    A reward is left out of the key where it is noisy. With no model, rewards and next states are left out.
    """
    state_count = len(world.states)
    noise_by_state = np.bincount(world.state_of[world.pair_of], world.noise, state_count)
    has_exact_rewards = world.has_model & (noise_by_state == 0)
    rewards = np.where(has_exact_rewards[numbered.state], numbered.reward, 0.0)
    distinct_rewards, reward_key = np.unique(rewards, return_inverse=True)

    # Adding 1 turns MISSING into 0, since a key's parts cannot be negative.
    action_key = numbered.action + 1
    next_state_key = numbered.next_state + 1
    if not world.has_model:
        next_state_key = np.minimum(next_state_key, 1)
    return np.ravel_multi_index(
        (numbered.state, action_key, next_state_key, numbered.ending, reward_key),
        (state_count, len(world.actions) + 1, state_count + 1, FLAGGED_DONE + 1, len(distinct_rewards)),
    )
