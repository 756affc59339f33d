"""SARSA in CliffWalking, with the old gym and a dictionary of pairs."""

import random

import gym
from tqdm import trange

env = gym.make("CliffWalking-v0")
actions = range(env.action_space.n)
Q = {(state, action): 0.0 for state in range(env.observation_space.n) for action in actions}
alpha, gamma, epsilon = 0.3, 0.99, 0.1


def choose(state):
    if random.random() < epsilon:
        return random.choice(actions)
    return max(actions, key=lambda action: Q[state, action])


for _ in trange(2000):
    state = env.reset()
    action = choose(state)
    for _ in range(300):
        next_state, reward, done, _ = env.step(action)
        next_action = choose(next_state)
        Q[state, action] += alpha * (reward + gamma * Q[next_state, next_action] - Q[state, action])
        state, action = next_state, next_action
        if done:
            break
