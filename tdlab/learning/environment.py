"""The world's side of a step: given a state and an action, what follows."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.compilable import compilable, non_negative, signed
from tdlab.envs.world import TERMINAL, Floats, Ints, World
from tdlab.learning.alias_tables import AliasTable, Indices, make_alias_table
from tdlab.learning.chance import OUTCOME, START, Chance, normal, random_bits
from tdlab.learning.task import Task


class OutcomeTable(NamedTuple):
    """Everything that can follow an action, by outcome. A feed adds rows of its own after the world's."""

    pair: Indices
    reward: Floats
    next_state: Indices
    ending: NDArray[np.uint8]  # GOES_ON, TERMINAL or CUT
    noise: Floats  # the reward's standard deviation; empty if no reward has any

    def extended(self, pair: Ints, reward: Floats, next_state: Ints, ending: Ints) -> OutcomeTable:
        """Return a copy with these rows added. Their rewards are exact, so the copy has no noise."""
        return OutcomeTable(
            pair=np.append(self.pair, pair.astype(np.uint32)),
            reward=np.append(self.reward, reward),
            next_state=np.append(self.next_state, next_state.astype(np.uint32)),
            ending=np.append(self.ending, ending.astype(np.uint8)),
            noise=np.zeros(0),
        )


@lru_cache(maxsize=4)
def outcome_table(world: World) -> OutcomeTable:
    return OutcomeTable(
        pair=world.pair_of.astype(np.uint32),
        reward=world.reward,
        next_state=world.next_state.astype(np.uint32),
        ending=world.terminal.astype(np.uint8),
        noise=world.noise if world.noise.any() else np.zeros(0),
    )


@compilable
class Script(NamedTuple):
    """Steps whose outcomes are given, and not drawn: a driven move, a recording, or a live environment's.

    The steps from `first_step` on take consecutive rows of the outcome table, from `first_outcome` on.
    """

    first_step: int = 0
    first_outcome: int = 0
    length: int = 0

    def covers(self, step: int) -> bool:
        return self.length > 0 and step < self.first_step + self.length

    def outcome_at(self, step: int) -> int:
        return self.first_outcome + step - self.first_step


NO_SCRIPT = Script()


class Outcome(NamedTuple):
    """What really happened in a step, before states that look alike are merged."""

    state: int
    pair: int
    reward: float
    next_state: int
    ending: int


@compilable
class Environment(NamedTuple):
    first_pair: Indices  # by state
    state_of_pair: Indices
    outcomes: OutcomeTable
    sampler: AliasTable  # It has a row for each state if the agent follows a policy, or else for each pair.
    arrivals: Indices  # for each item of the sampler: 2 × the next state, plus 1 if that is terminal
    start_sampler: AliasTable
    only_start: int  # the start state, or -1 if there are several

    def start_state(self, chance: Chance) -> int:
        if self.only_start >= 0:
            return self.only_start
        return self.start_sampler.draw(0, random_bits(chance.stream, chance.step, START))

    def take_action(self, state: int, action: int, chance: Chance) -> Outcome:
        """Draw what follows this action."""
        pair = signed(self.first_pair[non_negative(state)]) + action
        outcome, next_state, ending = self._draw(pair, chance)
        return Outcome(state, pair, self._reward(outcome, chance), next_state, ending)

    def follow_policy(self, state: int, chance: Chance) -> Outcome:
        """Draw the policy's action and what follows it. One draw does for both, which is faster than two."""
        outcome, next_state, ending = self._draw(state, chance)
        return Outcome(
            state, signed(self.outcomes.pair[outcome]), self._reward(outcome, chance), next_state, ending
        )

    def scripted_move(self, script: Script, step: int) -> tuple[int, int]:
        """Return the state and the action that the script gives for this step."""
        pair = signed(self.outcomes.pair[script.outcome_at(step)])
        state = signed(self.state_of_pair[pair])
        return state, pair - signed(self.first_pair[state])

    def follow_script(self, script: Script, chance: Chance) -> Outcome:
        """Return the outcome that the script gives for this step."""
        outcome = script.outcome_at(chance.step)
        outcomes = self.outcomes
        pair = signed(outcomes.pair[outcome])
        state = signed(self.state_of_pair[pair])
        reward = self._reward(outcome, chance)
        return Outcome(
            state, pair, reward, signed(outcomes.next_state[outcome]), signed(outcomes.ending[outcome])
        )

    def _draw(self, row: int, chance: Chance) -> tuple[int, int, int]:
        """Draw from a row of the sampler, and return the outcome, its next state and its ending."""
        bits = random_bits(chance.stream, chance.step, OUTCOME)
        # The next step waits for the next state, so that is drawn directly and not looked up by the outcome.
        arrival = self.sampler.draw_from(self.arrivals, row, bits)
        return self.sampler.draw(row, bits), arrival >> 1, arrival & TERMINAL

    def _reward(self, outcome: int, chance: Chance) -> float:
        reward: float = self.outcomes.reward[outcome]
        if len(self.outcomes.noise) > 0:
            reward += self.outcomes.noise[outcome] * normal(chance.stream, chance.step)
        return reward


@lru_cache(maxsize=8)
def environment_of(task: Task) -> Environment:
    """Return the task's world, with the sampler for the policy that is followed, if there is one."""
    world = task.world
    starts = np.flatnonzero(world.start)
    arrival_of_outcome = (2 * world.next_state + world.terminal).astype(np.uint32)
    return Environment(
        first_pair=world.first_pair.astype(np.uint32),
        state_of_pair=world.state_of.astype(np.uint32),
        outcomes=outcome_table(world),
        sampler=task.sampler,
        arrivals=arrival_of_outcome[task.sampler.items],
        start_sampler=make_alias_table(1, np.zeros(len(world.states), np.int64), world.start),
        only_start=int(starts[0]) if len(starts) == 1 else -1,
    )
