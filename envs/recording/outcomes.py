"""Matching one recorded transition with the outcome in a world's model that fits it best."""

import math
from typing import NamedTuple

from tdlab.envs.readers.written import FLAGGED_DONE
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, TERMINAL, World
from tdlab.errors import InputError, quote

MISSING = -1  # The index of a state or an action that the file omits, or that the world does not have.
RELATIVE_REWARD_TOLERANCE = 0.011  # This allows a third to be typed as .33.
ABSOLUTE_REWARD_TOLERANCE = 1e-6


class Transition(NamedTuple):
    """A recorded transition, in the world's numbering. Its action and its next state may be MISSING."""

    state: int
    action: int
    next_state: int
    reward: float
    ending: int  # GOES_ON, TERMINAL, CUT, or FLAGGED_DONE if the file does not distinguish the last two.


class Match(NamedTuple):
    """What the world adds to a recorded transition."""

    pair: int
    default_next_state: int  # This is used where the file names no next state.
    ending: int  # GOES_ON, TERMINAL or CUT.


class _Fit(NamedTuple):
    """How well an outcome agrees with a transition. The greater of two tuples is the better fit."""

    same_next_state: bool
    same_reward: bool
    same_ending: bool
    probability: float


def match_transition(world: World, transition: Transition, validate: bool) -> Match:
    """Find the pair that most likely produced the transition, and how the transition ends.

    With `validate`, raise InputError if the world's model cannot produce the transition.
    """
    pairs = _candidate_pairs(world, transition)
    ending = TERMINAL if transition.ending == FLAGGED_DONE else transition.ending
    if not world.has_model:
        return Match(pairs.start, world.index[END], ending)

    outcomes = range(world.first_outcome[pairs.start], world.first_outcome[pairs.stop])
    best = max(outcomes, key=lambda outcome: _measure_fit(world, outcome, transition))
    if validate:
        fit = _measure_fit(world, best, transition)
        # A file's `done` or `truncated` may stand for a time limit, which the model does not have.
        ending_is_possible = fit.same_ending or transition.ending in (FLAGGED_DONE, CUT)
        if not (fit.same_next_state and fit.same_reward and ending_is_possible):
            raise InputError(_describe_mismatch(world, transition, best, fit))
        if not fit.same_ending:
            ending = TERMINAL if world.terminal[best] else CUT
    default_next_state = int(world.next_state[best]) if world.terminal[best] else transition.state
    return Match(int(world.pair_of[best]), default_next_state, ending)


def _candidate_pairs(world: World, transition: Transition) -> range:
    """Return the pair of the transition's state and action, or all the state's pairs if it has no action."""
    if transition.action == MISSING:
        return world.pairs(transition.state)
    pair = world.pair(transition.state, transition.action)
    if pair is None:
        action = quote(world.actions[transition.action])
        raise InputError(f"{action} is not open in {world.label(transition.state)}.")
    return range(pair, pair + 1)


def _measure_fit(world: World, outcome: int, transition: Transition) -> _Fit:
    """Compare one outcome of the world's model with a recorded transition."""
    is_terminal = bool(world.terminal[outcome])
    if transition.next_state == MISSING:
        same_next_state = is_terminal
    else:
        same_next_state = world.alias[world.next_state[outcome]] == world.alias[transition.next_state]
    reward_is_noisy = world.noise[outcome] > 0
    same_reward = reward_is_noisy or math.isclose(
        world.reward[outcome],
        transition.reward,
        rel_tol=RELATIVE_REWARD_TOLERANCE,
        abs_tol=ABSOLUTE_REWARD_TOLERANCE,
    )
    same_ending = is_terminal == (transition.ending in (TERMINAL, FLAGGED_DONE))
    return _Fit(bool(same_next_state), bool(same_reward), same_ending, float(world.probability[outcome]))


def _describe_mismatch(world: World, transition: Transition, closest_outcome: int, fit: _Fit) -> str:
    """Return a message that says why the world cannot produce the transition."""
    destination = "an end" if transition.next_state == MISSING else world.label(transition.next_state)
    route = f"from {world.label(transition.state)} to {destination}"
    if transition.action != MISSING and len(world.actions) > 1:
        route += f" by {quote(world.actions[transition.action])}"

    if not fit.same_next_state:
        return f"{world.name} cannot go {route}."
    if not fit.same_reward:
        reward = world.reward[closest_outcome]
        return f"{world.name} pays {reward:g} for going {route}, and not {transition.reward:g}."
    effect = "ends" if world.terminal[closest_outcome] else "does not end"
    return f"in {world.name}, going {route} {effect} the episode."
