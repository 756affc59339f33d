"""Q-learning in Taxi, as a plain script with a plot."""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

EPISODES = 5000

env = gym.make("Taxi-v3")
Q = np.zeros((env.observation_space.n, env.action_space.n))
alpha, gamma, epsilon = 0.2, 0.95, 1.0
for _ in range(EPISODES):
    state, _ = env.reset()
    done = False
    while not done:
        action = env.action_space.sample() if np.random.rand() < epsilon else np.argmax(Q[state])
        next_state, reward, terminated, truncated, _ = env.step(action)
        target = reward + gamma * np.max(Q[next_state]) * (not terminated)
        Q[state, action] += alpha * (target - Q[state, action])
        state = next_state
        done = terminated or truncated
    epsilon = max(0.05, epsilon * 0.995)
plt.imshow(Q)
plt.show()
