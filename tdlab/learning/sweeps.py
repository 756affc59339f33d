"""What dynamic programming works from: the world's model, and the bookkeeping of its sweeps."""

from typing import NamedTuple, NoReturn

from tdlab.compilable import compilable, signed
from tdlab.envs.world import Flags, Floats, Ints
from tdlab.learning.arrays import read_only
from tdlab.learning.task import Task
from tdlab.learning.values import ValueFunction


@compilable
class Model(NamedTuple):
    """The dynamics p(s′, r|s, a), with the policy that is being evaluated."""

    first_pair: Ints  # by state
    first_outcome: Ints  # by pair
    probability: Floats  # by outcome
    reward: Floats  # by outcome
    next_state: Ints  # by outcome
    is_terminal: Flags  # by outcome
    policy: Floats  # π(a|s), by pair
    task_number: int  # It changes whenever the policy or γ does.

    def states(self) -> range:
        return range(len(self.first_pair) - 1)

    def all_pairs(self) -> range:
        return range(len(self.first_outcome) - 1)

    def pairs(self, state: int) -> range:
        """Return the state's pairs. A terminal state or a wall has none."""
        return range(signed(self.first_pair[state]), signed(self.first_pair[state + 1]))

    def is_nonterminal(self, state: int) -> bool:
        return bool(self.first_pair[state] < self.first_pair[state + 1])

    def expected_target(self, pair: int, values: Floats, gamma: float) -> float:
        """Return Σ p(s′, r|s, a) [r + γ V(s′)] for the pair (s, a), where `values` holds V."""
        total = 0.0
        for outcome in range(self.first_outcome[pair], self.first_outcome[pair + 1]):
            next_value = 0.0 if self.is_terminal[outcome] else values[self.next_state[outcome]]
            total += self.probability[outcome] * (self.reward[outcome] + gamma * next_value)
        return total

    def __reduce__(self) -> NoReturn:
        raise TypeError("it holds the world's model, which belongs to the loop")


def model_of(task: Task) -> Model:
    world = task.world
    return Model(
        first_pair=read_only(world.first_pair),
        first_outcome=read_only(world.first_outcome),
        probability=read_only(world.probability),
        reward=read_only(world.reward),
        next_state=read_only(world.next_state),
        is_terminal=read_only(world.terminal),
        policy=read_only(task.probabilities),
        task_number=task.serial,
    )


@compilable
class Sweep(NamedTuple):
    """The memory of a method that sweeps. The last three arrays each hold one number."""

    model: Model
    old_values: Floats  # by state: the values that this sweep reads
    targets: Floats  # by state: working space
    number: Ints  # how many sweeps have begun
    largest_change: Floats  # in the latest sweep; the book's Δ
    task_number: Ints  # that the latest sweep worked on

    def begin(self, V: ValueFunction) -> bool:
        """Count a new sweep, and return whether it needs to be made.

        It does not if the last one changed nothing, unless the task has changed or the step is being watched.
        """
        is_new_task = self.task_number[0] != self.model.task_number
        is_needed = is_new_task or self.largest_change[0] != 0.0 or V.log.is_on
        self.number[0] += 1
        self.largest_change[0] = 0.0
        self.task_number[0] = self.model.task_number
        return bool(is_needed)

    def copy_values(self, V: ValueFunction) -> None:
        """Keep a copy of V from before the sweep."""
        for state in self.model.states():
            self.old_values[state] = V.at(state)

    def note_change(self, change: float) -> None:
        """Δ ← max(Δ, change)"""
        self.largest_change[0] = max(self.largest_change[0], change)
