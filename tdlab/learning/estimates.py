"""What a method estimates: the value of each state, V, or of each action in each state, Q."""

from abc import ABC, abstractmethod

import numpy as np

from tdlab import exact
from tdlab.envs.world import Flags, Floats, Ints, World
from tdlab.learning.alias_tables import Indices
from tdlab.learning.curves import ActionValueCurves, Curves
from tdlab.learning.observations import Observations


class Estimates(ABC):
    """How a method's entries are numbered, and what they are called."""

    letter: str
    noun: str  # what one entry is, as in "3 states"
    state_value_name: str  # what stands for a state's value
    are_per_action: bool
    curves: type[Curves]

    @abstractmethod
    def state_of_entries(self, world: World) -> Ints:
        """Return the state that each entry is about."""

    @abstractmethod
    def entry_of_pairs(self, observations: Observations) -> Indices:
        """Return, for each real pair, the entry that a move by it visits."""

    @abstractmethod
    def entries_of(self, world: World, observations: Observations, state: int) -> range:
        """Return the entries that are about this state. A terminal state or a wall has none."""

    @abstractmethod
    def by_state(self, world: World, observations: Observations, masked: Flags, by_entry: Floats) -> Floats:
        """Turn a number for each entry into one for each state: the largest, if a state has several."""

    @abstractmethod
    def true_values(self, world: World, state_values: Floats, gamma: float) -> Floats:
        """Return, for each real pair, the true value of the entry that it visits."""

    def count(self, world: World) -> int:
        return len(self.state_of_entries(world))


class StateValues(Estimates):
    letter = "V"
    noun = "state"
    state_value_name = "V"
    are_per_action = False
    curves = Curves

    def state_of_entries(self, world: World) -> Ints:
        return np.arange(len(world.states))

    def entry_of_pairs(self, observations: Observations) -> Indices:
        return observations.state_of_pair

    def entries_of(self, world: World, observations: Observations, state: int) -> range:
        entry = int(observations.state[state])
        return range(entry, entry + int(world.nonterminal[state]))

    def by_state(self, world: World, observations: Observations, masked: Flags, by_entry: Floats) -> Floats:
        return np.where(world.nonterminal, by_entry[observations.state], 0.0)

    def true_values(self, world: World, state_values: Floats, gamma: float) -> Floats:
        return state_values[world.state_of]


class ActionValues(Estimates):
    letter = "Q"
    noun = "action"
    state_value_name = "max Q"
    are_per_action = True
    curves = ActionValueCurves

    def state_of_entries(self, world: World) -> Ints:
        return world.state_of

    def entry_of_pairs(self, observations: Observations) -> Indices:
        return observations.pair

    def entries_of(self, world: World, observations: Observations, state: int) -> range:
        return observations.actions.pairs(state)

    def by_state(self, world: World, observations: Observations, masked: Flags, by_entry: Floats) -> Floats:
        return exact.best_values(world, np.where(masked, -np.inf, by_entry[observations.pair]))

    def true_values(self, world: World, state_values: Floats, gamma: float) -> Floats:
        return exact.action_values(world, state_values, gamma)


STATE_VALUES = StateValues()
ACTION_VALUES = ActionValues()
