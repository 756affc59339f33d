"""A tdlab world as a Gymnasium environment."""

from typing import Any

import gymnasium as gym
import numpy as np

from tdlab.envs.world import World

# An element of `P[state][action]`: the probability, the next state, the reward, and whether it terminates.
type TableEntry = tuple[float, int, float, bool]


class WorldEnv(gym.Env[int, int]):
    """A Gymnasium environment that samples from a world's model.

    Observations are state numbers. Action `a` is the state's `a`-th action, counting round again
    in a state that has fewer. `P`, `s` and `initial_state_distrib` are as in the toy-text environments.
    States that look alike give one observation, the lowest of their numbers, while `P` is by state.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        action_count = int(world.action_counts.max())
        self.observation_space: gym.Space[Any] = gym.spaces.Discrete(len(world.states))
        self.action_space: gym.Space[Any] = gym.spaces.Discrete(action_count)
        self.initial_state_distrib = world.start
        self.P = {
            state: {action: self._table_entries(state, action) for action in range(action_count)}
            for state in range(len(world.states))
        }
        self.s = int(np.argmax(world.start))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Begin an episode in a state drawn from the start distribution. Return (observation, info)."""
        super().reset(seed=seed)
        self.s = int(self.np_random.choice(len(self.world.states), p=self.world.start))
        return int(self.world.alias[self.s]), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Sample an outcome of the action. Return (observation, reward, terminated, truncated, info)."""
        entries = self.P[self.s][int(action)]
        deviations = self.reward_deviations(self.s, int(action))
        probabilities = [probability for probability, *_ in entries]
        chosen = int(self.np_random.choice(len(entries), p=probabilities))
        _, self.s, reward, terminated = entries[chosen]
        if deviations and deviations[chosen]:
            reward = float(self.np_random.normal(reward, deviations[chosen]))
        return int(self.world.alias[self.s]), reward, terminated, False, {}

    def reward_deviations(self, state: int, action: int) -> list[float]:
        """Return the standard deviation of the reward of each entry of `P[state][action]`."""
        return [float(self.world.noise[outcome]) for outcome in self._outcomes(state, action)]

    def _outcomes(self, state: int, action: int) -> range:
        """Return the indices of the world's outcomes for this action. A wall or an end has none."""
        pairs = self.world.pairs(state)
        if not pairs:
            return range(0)
        return self.world.outcomes(pairs[action % len(pairs)])

    def _table_entries(self, state: int, action: int) -> list[TableEntry]:
        """Return `P[state][action]`. A wall or an end returns to itself and terminates, with no reward."""
        world = self.world
        outcomes = self._outcomes(state, action)
        if not outcomes:
            return [(1.0, state, 0.0, True)]
        return [
            (
                float(world.probability[outcome]),
                int(world.next_state[outcome]),
                float(world.reward[outcome]),
                bool(world.terminal[outcome]),
            )
            for outcome in outcomes
        ]
