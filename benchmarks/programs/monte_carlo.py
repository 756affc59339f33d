"""Monte Carlo control in Blackjack, with tables that grow."""

from collections import defaultdict

import gymnasium as gym
import numpy as np


def play(env, Q, epsilon):
    episode = []
    state, _ = env.reset()
    done = False
    while not done:
        probabilities = np.full(2, epsilon / 2)
        probabilities[np.argmax(Q[state])] += 1 - epsilon
        action = np.random.choice(2, p=probabilities)
        next_state, reward, done, _, _ = env.step(action)
        episode.append((state, action, reward))
        state = next_state
    return episode


def learn(env, episodes, gamma=0.9, epsilon=0.2):
    Q = defaultdict(lambda: np.zeros(2))
    counts = defaultdict(lambda: np.zeros(2))
    for _ in range(episodes):
        G = 0
        for state, action, reward in reversed(play(env, Q, epsilon)):
            G = reward + gamma * G
            counts[state][action] += 1
            Q[state][action] += (G - Q[state][action]) / counts[state][action]
    return Q


learn(gym.make("Blackjack-v1"), 200_000)
