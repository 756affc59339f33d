"""A driver for an agent that has a method for an episode's start, for each step, and for its end.

    tdlab check agent.py --env CliffWalking-v1 --call drive_start_step_end.py

It runs among the names that agent.py defines, with `env` ready. Change the names below to match yours.
"""

agent = Agent(env.observation_space.n, env.action_space.n)  # noqa: F821


def run_episode(env, agent):
    state, _ = env.reset()
    action = agent.start(state)
    while True:
        state, reward, terminated, truncated, _ = env.step(action)
        if terminated:
            agent.end(reward)
            return
        action = agent.step(reward, state)
        if truncated:
            return


for _ in range(500):
    run_episode(env, agent)  # noqa: F821
