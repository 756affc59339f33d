"""A driver for an agent that has one method to choose an action, and another to learn from the step.

    tdlab check agent.py --env CliffWalking-v1 --call drive_act_update.py

It runs among the names that agent.py defines, with `env` ready. Change the names below to match yours.
"""

agent = Agent(env.observation_space.n, env.action_space.n)  # noqa: F821


def run_episode(env, agent):
    state, _ = env.reset()
    while True:
        action = agent.act(state)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.update(state, action, reward, next_state, terminated)
        if terminated or truncated:
            return
        state = next_state


for _ in range(500):
    run_episode(env, agent)  # noqa: F821
