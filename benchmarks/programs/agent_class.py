"""Expected SARSA with softmax exploration in Taxi, as a class."""

import gymnasium as gym
import numpy as np


class Agent:
    def __init__(self, states, actions, alpha=0.3, gamma=0.95):
        self.Q = np.zeros((states, actions))
        self.alpha = alpha
        self.gamma = gamma

    def policy(self, state):
        weights = np.exp(self.Q[state] - self.Q[state].max())
        return weights / weights.sum()

    def act(self, state):
        return np.random.choice(self.Q.shape[1], p=self.policy(state))

    def learn(self, state, action, reward, next_state, terminated):
        expected = 0 if terminated else self.policy(next_state) @ self.Q[next_state]
        self.Q[state, action] += self.alpha * (reward + self.gamma * expected - self.Q[state, action])


def main():
    env = gym.make("Taxi-v3")
    agent = Agent(env.observation_space.n, env.action_space.n)
    for _ in range(3000):
        state, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            action = agent.act(state)
            next_state, reward, terminated, truncated, _ = env.step(action)
            agent.learn(state, action, reward, next_state, terminated)
            state = next_state


if __name__ == "__main__":
    main()
