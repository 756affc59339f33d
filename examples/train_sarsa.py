"""SARSA on the cliff, with one mistake. `tdlab check examples/train_sarsa.py` finds it."""

import gymnasium as gym
import numpy as np

alpha = 0.5
gamma = 0.9
epsilon = 0.1

env = gym.make("CliffWalking-v1")
rng = np.random.default_rng(0)
Q = np.zeros((env.observation_space.n, env.action_space.n))


def choose(state):
    if rng.random() < epsilon:
        return rng.integers(env.action_space.n)
    return rng.choice(np.flatnonzero(Q[state] == Q[state].max()))


for _ in range(100):
    state, _ = env.reset()
    action = choose(state)
    terminated = False
    while not terminated:
        next_state, reward, terminated, truncated, _ = env.step(action)
        next_action = choose(next_state)
        Q[state, action] += alpha * (reward + gamma * (Q[next_state, next_action] - Q[state, action]))
        state, action = next_state, next_action
