"""How actions are chosen. Every agent reads its estimates through the value-function interface."""

from typing import Any, NamedTuple

from tdlab import exact
from tdlab.compilable import compilable, signed, unsigned
from tdlab.envs.world import Floats, World
from tdlab.learning.chance import ACTION, EXPLORE, Chance, integer_below, random_bits, scramble, uniform
from tdlab.learning.values import ValueFunction

NO_ACTION = -1


class Choice(NamedTuple):
    action: int  # counted from 0 among the state's actions, or NO_ACTION
    is_greedy: bool


UNDECIDED = Choice(NO_ACTION, True)


@compilable
class Agent(NamedTuple):
    """An agent that follows a fixed policy, as in prediction. Subclasses choose for themselves.

    This one is never asked to choose, because the environment draws the policy's action with its outcome.
    """

    epsilon: float = 0.0
    epsilon_decay: float = 0.0

    def epsilon_after(self, episodes: int) -> float:
        """Return the chance of exploring once this many episodes are over."""
        return self.epsilon / (1.0 + self.epsilon_decay * episodes)

    def scores(self, Q: ValueFunction, memory: Any) -> ValueFunction:
        """Return the value function that actions are ranked by. Most agents use the estimates themselves."""
        return Q

    def choose(self, scores: ValueFunction, state: int, epsilon: float, chance: Chance) -> Choice:
        """Choose an action in this state."""
        raise NotImplementedError

    def chooses_before_update(self) -> bool:
        """Return whether A′ is chosen before the update for S and A, as SARSA needs."""
        return False

    def probabilities(self, world: World, scores: Floats, epsilon: float) -> Floats:
        """Return the probability that `choose` picks each pair, given the scores of all the pairs."""
        raise NotImplementedError


@compilable
class EpsilonGreedy(Agent):
    """Takes a random action with probability ε, and otherwise one of the best."""

    __slots__ = ()

    def choose(self, scores: ValueFunction, state: int, epsilon: float, chance: Chance) -> Choice:
        if uniform(random_bits(chance.stream, chance.step, EXPLORE)) < epsilon:
            action = _random_action(scores, state, random_bits(chance.stream, chance.step, ACTION))
            return Choice(action, scores.is_greedy(state, action))
        _, action, ties = scores.find_best(state)
        if ties > 1:
            action = scores.break_tie(state, action, ties, random_bits(chance.stream, chance.step, ACTION))
        return Choice(action, True)

    def probabilities(self, world: World, scores: Floats, epsilon: float) -> Floats:
        return exact.softened(world, exact.greedy(world, scores), epsilon)


@compilable
class EpsilonGreedyAhead(EpsilonGreedy):
    """An ε-greedy agent that chooses A′ before the update, so that the rule can use `step.next_pair`."""

    __slots__ = ()

    def chooses_before_update(self) -> bool:
        return True


@compilable
def _random_action(scores: ValueFunction, state: int, bits: int) -> int:
    """Return any of the state's actions with equal probability. A masked one is drawn again."""
    actions = scores.actions
    count = signed(actions.counts[state])
    action = integer_below(count, bits)
    while not actions.is_allowed(actions.pair(state, action)):
        bits = scramble(unsigned(bits + unsigned(1)))
        action = integer_below(count, bits)
    return action
