"""Q-learning in CartPole, with its observations put into bins."""

import gymnasium as gym
import numpy as np

env = gym.make("CartPole-v1")
edges = [np.linspace(-limit, limit, 5) for limit in (2.4, 3, 0.2, 2)]
Q = np.zeros((6, 6, 6, 6, 2))
alpha, gamma, epsilon = 0.1, 0.99, 0.2


def discretise(observation):
    return tuple(int(np.digitize(value, bins)) for value, bins in zip(observation, edges, strict=True))


for _ in range(3000):
    state = discretise(env.reset()[0])
    done = False
    while not done:
        action = env.action_space.sample() if np.random.rand() < epsilon else int(np.argmax(Q[state]))
        observation, reward, terminated, truncated, _ = env.step(action)
        next_state = discretise(observation)
        target = reward + gamma * np.max(Q[next_state]) * (not terminated)
        Q[state][action] += alpha * (target - Q[state][action])
        state = next_state
        done = terminated or truncated
