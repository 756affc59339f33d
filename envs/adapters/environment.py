"""Our worlds as Gymnasium environments."""

from typing import Any

import gymnasium as gym
import numpy as np

from tdlab.envs.loading import load_world


class WorldEnv(gym.Env[int, int]):
    """A built-in world; keyword arguments are its options.

    Observations are state numbers. Action `a` is the state's `a`-th action, counting round again
    in a state that has fewer. `P` and `initial_state_distrib` are as in the toy-text environments.
    States that look alike give one observation, the lowest of their numbers, while `P` is by state.
    """

    def __init__(self, world: str, render_mode: None = None, **options: object) -> None:
        self.world = w = load_world(world, options)
        actions = int(w.action_counts.max())
        self.observation_space: gym.Space[Any] = gym.spaces.Discrete(len(w.states))
        self.action_space: gym.Space[Any] = gym.spaces.Discrete(actions)
        self.initial_state_distrib = w.start
        self.P = {
            state: {
                action: [self._entry(outcome) for outcome in self._outcomes(state, action)]
                or [(1.0, state, 0.0, True)]
                for action in range(actions)
            }
            for state in range(len(w.states))
        }
        self.s = int(np.argmax(w.start))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.s = int(self.np_random.choice(len(self.world.states), p=self.world.start))
        return int(self.world.alias[self.s]), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        entries = self.P[self.s][int(action)]
        index = int(self.np_random.choice(len(entries), p=[entry[0] for entry in entries]))
        noises = self.noises(self.s, int(action))
        _, self.s, reward, terminal = entries[index]
        if noises and noises[index]:
            reward = float(self.np_random.normal(reward, noises[index]))
        return int(self.world.alias[self.s]), reward, terminal, False, {}

    def noises(self, state: int, action: int) -> list[float]:
        """The standard deviation of the reward of each entry of `P[state][action]`."""
        return [float(self.world.noise[outcome]) for outcome in self._outcomes(state, action)]

    def _outcomes(self, state: int, action: int) -> range:
        pairs = self.world.pairs(state)
        return self.world.outcomes(pairs[action % len(pairs)]) if pairs else range(0)

    def _entry(self, outcome: int) -> tuple[float, int, float, bool]:
        w = self.world
        return (
            float(w.probability[outcome]),
            int(w.next_state[outcome]),
            float(w.reward[outcome]),
            bool(w.terminal[outcome]),
        )
