"""A world's table in the types that the loop wants, and where each state's numbers are kept."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.world import Flags, Floats, Ints, World
from tdlab.learning.chance import Index


class Entries(NamedTuple):
    """Places in a table: one a state, or one an action. States that look alike share theirs."""

    first: Index  # by state
    many: Index  # by state
    of_pair: Index


class Dynamics(NamedTuple):
    """The arrays of a World. A feed adds outcomes of its own after the world's."""

    first_pair: Index
    state_of: Index
    first_outcome: Index
    probability: Floats
    pair_of: Index
    next_state: Index
    reward: Floats
    noise: Floats  # empty if there is none
    ending: NDArray[np.uint8]
    closed: Flags  # by pair; the masked actions that this learner has seen. Empty if there are no masks.
    states: Entries
    actions: Entries


def _index(numbers: Ints) -> Index:
    return numbers.astype(np.uint32)


@lru_cache(maxsize=4)
def dynamics_of(world: World, aliased: bool) -> Dynamics:
    alias = world.alias if aliased else np.arange(len(world.states))
    place = np.arange(len(world.state_of)) - world.first_pair[world.state_of]
    first_action = world.first_pair[alias]
    return Dynamics(
        first_pair=_index(world.first_pair),
        state_of=_index(world.state_of),
        first_outcome=_index(world.first_outcome),
        probability=world.probability,
        pair_of=_index(world.pair_of),
        next_state=_index(world.next_state),
        reward=world.reward,
        noise=world.noise if world.noise.any() else np.zeros(0),
        ending=world.terminal.astype(np.uint8),
        closed=np.zeros(0, np.bool_),
        states=Entries(_index(alias), world.nonterminal.astype(np.uint32), _index(alias[world.state_of])),
        actions=Entries(
            _index(first_action), _index(world.action_counts), _index(first_action[world.state_of] + place)
        ),
    )


def extended(dynamics: Dynamics, pair: Ints, reward: Floats, next_state: Ints, ending: Ints) -> Dynamics:
    return dynamics._replace(
        pair_of=np.append(dynamics.pair_of, _index(pair)),
        reward=np.append(dynamics.reward, reward),
        next_state=np.append(dynamics.next_state, _index(next_state)),
        ending=np.append(dynamics.ending, ending.astype(np.uint8)),
        noise=np.zeros(0),
    )
