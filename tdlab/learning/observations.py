"""What a learner sees of a world: which states look alike, and which actions it can take in each.

States that look alike are all seen as the lowest-numbered one, so they share its estimates.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable, signed
from tdlab.envs.world import Flags, Ints, World
from tdlab.learning.alias_tables import Indices
from tdlab.learning.arrays import read_only


@compilable
class Actions(NamedTuple):
    """The actions of each state. A state and one of its actions make a pair, which has a single number."""

    first_pairs: Indices  # by state; its other pairs follow in order
    counts: Indices  # by state
    masked: Flags  # by pair; empty unless a live environment rules some actions out

    def pair(self, state: int, action: int) -> int:
        """Return the pair for a state and an action. A state's actions are numbered from 0."""
        return signed(self.first_pairs[state]) + action

    def pairs(self, state: int) -> range:
        first = signed(self.first_pairs[state])
        return range(first, first + signed(self.counts[state]))

    def is_allowed(self, pair: int) -> bool:
        return len(self.masked) == 0 or not self.masked[pair]


@dataclass(frozen=True)
class Observations:
    """How each real state or pair is seen."""

    state: Indices  # by real state
    pair: Indices  # by real pair
    state_of_pair: Indices  # by real pair
    actions: Actions  # with no masks


def indices(numbers: Ints) -> Indices:
    """Return the numbers in the form that the loop indexes with."""
    return read_only(numbers.astype(np.uint32))


@lru_cache(maxsize=4)
def observations_of(world: World, sees_real_states: bool) -> Observations:
    """Return how a learner sees this world. One that plans from the model sees the real states."""
    state = np.arange(len(world.states)) if sees_real_states else world.alias
    first_pairs = world.first_pair[state]
    action_of_pair = np.arange(len(world.state_of)) - world.first_pair[world.state_of]
    return Observations(
        state=indices(state),
        pair=indices(first_pairs[world.state_of] + action_of_pair),
        state_of_pair=indices(state[world.state_of]),
        actions=Actions(indices(first_pairs), indices(world.action_counts), np.zeros(0, np.bool_)),
    )
