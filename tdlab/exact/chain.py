"""The Markov chain that a policy makes of a world, and which of its states can reach which."""

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints, World

UNREACHABLE = -1


def outcome_states(world: World) -> Ints:
    """Return the state that each outcome starts from."""
    return world.state_of[world.pair_of]


def outcome_probabilities(world: World, policy: Floats) -> Floats:
    """Return π(a|s) p(s′, r|s, a), which is the probability of each outcome, given its state."""
    return policy[world.pair_of] * world.probability


def shortest_distances(is_start: Flags, sources: Ints, targets: Ints) -> Ints:
    """Return the fewest edges that lead to each state from any start, or UNREACHABLE if none do.

    This is a breadth-first search of the graph in which edge i runs from `sources[i]` to `targets[i]`.
    """
    by_source = np.argsort(sources, kind="stable")
    first_edge = np.searchsorted(sources[by_source], np.arange(len(is_start) + 1)).tolist()
    neighbours = targets[by_source].tolist()

    distances = np.where(is_start, 0, UNREACHABLE).tolist()
    queue = np.flatnonzero(is_start).tolist()
    for state in queue:  # The queue grows while it is read.
        for neighbour in neighbours[first_edge[state] : first_edge[state + 1]]:
            if distances[neighbour] == UNREACHABLE:
                distances[neighbour] = distances[state] + 1
                queue.append(neighbour)
    return np.array(distances, dtype=np.int64)


def reachable_from(is_start: Flags, sources: Ints, targets: Ints) -> Flags:
    """Return which states are starts, or can be reached from one along edges from `sources` to `targets`."""
    return shortest_distances(is_start, sources, targets) > UNREACHABLE


class Chain:
    """The moves that are possible under a policy, as a graph of states. Each answer has a flag per state."""

    def __init__(self, world: World, policy: Floats) -> None:
        self.world = world
        self.origins = outcome_states(world)  # by outcome
        self.is_possible = outcome_probabilities(world, policy) > 0  # by outcome
        is_edge = self.is_possible & ~world.terminal
        self._sources = self.origins[is_edge]
        self._targets = world.next_state[is_edge]

    def reachable(self) -> Flags:
        """Return the states that an episode can visit."""
        return reachable_from(self.world.start > 0, self._sources, self._targets)

    def leading_to(self, states: Flags) -> Flags:
        """Return these states, and those from which one of them can be reached."""
        return reachable_from(states, sources=self._targets, targets=self._sources)

    def leading_to_outcomes(self, outcomes: Flags) -> Flags:
        """Return the states from which one of these outcomes can happen, sooner or later."""
        origins = self.origins[self.is_possible & outcomes]
        is_origin = np.bincount(origins, minlength=len(self.world.states)) > 0
        return self.leading_to(is_origin)

    def able_to_end(self) -> Flags:
        """Return the states from which an episode can end."""
        return self.leading_to_outcomes(self.world.terminal)

    def trapped(self) -> Flags:
        """Return the states that an episode can reach, and from which it can never end."""
        return self.reachable() & ~self.able_to_end()
