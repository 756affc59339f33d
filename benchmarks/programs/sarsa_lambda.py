"""SARSA(λ) in the large FrozenLake, where rewards are rare and each step changes many entries."""

import gymnasium as gym
import numpy as np

env = gym.make("FrozenLake-v1", map_name="8x8")
rng = np.random.default_rng()
Q = np.zeros((64, 4))
traces = np.zeros_like(Q)
alpha, gamma, lam, epsilon = 0.1, 0.99, 0.8, 0.2


def choose(state):
    best = np.flatnonzero(Q[state] == Q[state].max())
    return rng.integers(4) if rng.random() < epsilon else rng.choice(best)


for _ in range(10_000):
    traces.fill(0)
    state, _ = env.reset()
    action = choose(state)
    done = False
    while not done:
        next_state, reward, terminated, truncated, _ = env.step(action)
        next_action = choose(next_state)
        delta = reward + gamma * Q[next_state, next_action] * (not terminated) - Q[state, action]
        traces[state, action] += 1
        Q += alpha * delta * traces
        traces *= gamma * lam
        state, action = next_state, next_action
        done = terminated or truncated
