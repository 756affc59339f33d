"""Faults around the update rule, each put into one right program, and legal habits that are not faults."""

from dataclasses import replace

import numpy as np
import pytest
from watching.programs import run_program

from tdlab.watching.diagnoses import describe_result, diagnose
from tdlab.watching.findings import Identification
from tdlab.watching.rules import identify
from tdlab.watching.run import Checkpoint

PROGRAM = """
env = {env}
alpha, gamma, epsilon = {parameters}
Q = {table}
{before}
for episode in range({episodes}):
    {start}
    action = np.random.randint(4)
    for t in range({limit}):
        action = {choice}
        after, reward, terminated, truncated, _ = env.step(action)
        {update} alpha * (reward + gamma * max(Q[after]) * (not terminated) - Q[state][action])
        previous, state = state, after
        {each_step}
        if {done}:
            break
    {each_episode}
"""
GREEDY = "int(np.argmax(Q[state]))"
RESET = "previous = state = env.reset()[0]"
RIGHT = {
    "env": "gym.make('CliffWalking-v1')",
    "parameters": "0.3, 0.9, 0.2",
    "table": "np.zeros((48, 4))",
    "before": "",
    "episodes": 1000,
    "start": RESET,
    "limit": 20,
    "choice": f"np.random.randint(4) if random.random() < epsilon else {GREEDY}",
    "update": "Q[state][action] +=",
    "each_step": "",
    "done": "terminated or truncated",
    "each_episode": "",
}
LAKE = {"env": "gym.make('FrozenLake-v1', is_slippery=False)", "table": "np.zeros((16, 4))"}
FROM_ONE = {"parameters": "0.3, 0.9, 1.0"}

UNEVEN = FROM_ONE | {"limit": "random.randint(5, 12)"}
UNNAMED = {"before": "del epsilon"}


def run_with(steps=600, **changes):
    return run_program(PROGRAM.format(**RIGHT | changes), steps)


def kinds_in(run, identification=None):
    return [finding.kind for finding in diagnose(run, identification)]


def choice_with(old, new):
    return {"choice": RIGHT["choice"].replace(old, new)}


ERRORS = {
    "integer-table": {"table": "np.full((48, 4), 0)"},
    "shared-rows": {"table": "[[0.0] * 4] * 48"},
    "two-tables-are-one": {"before": "Q1 = Q2 = Q"},
    "table-reset": {"start": f"{RESET}; Q = np.zeros((48, 4))"},
    "table-never-changes": {"update": "new_value = Q[state][action] +"},
    "overflow": {"update": "Q[state][action] += 3 * Q[state][action] +", "steps": 900},
    "alpha-zero": {"parameters": "0.0, 0.9, 0.2"},
    "gamma-above-one": {"parameters": "0.3, 1.1, 0.2"},
    "steps-after-end": LAKE | FROM_ONE | {"done": "False"},
    "no-reset": LAKE | FROM_ONE | {"before": RESET, "start": ""},
    "action-not-advanced": {"choice": "action"},
    "epsilon-reversed": choice_with("<", ">"),
    "acts-on-argmin": choice_with("argmax", "argmin"),
    "acts-on-wrong-state": choice_with("state", "previous") | {"steps": 1500, "limit": 50},
    "action-never-explored": choice_with("randint(4)", "randint(3)") | FROM_ONE,
    "epsilon-collapses": FROM_ONE | {"each_episode": "epsilon = min(0.01, epsilon * 0.99)"},
    "epsilon-follows-the-step": UNEVEN | {"each_episode": "epsilon = 0.99**t"},
    "epsilon-grows": {"parameters": "0.3, 0.9, 0.7", "each_episode": "epsilon /= 0.99"},
    "epsilon-never-decays": FROM_ONE | {"before": "epsilon_decay = 0.9", "episodes": 25},
}
WARNINGS = {
    "gamma-zero": {"parameters": "0.3, 0.0, 0.2"},
    "epsilon-negative": {"each_episode": "epsilon -= 0.02"},
    "epsilon-decays-each-step": FROM_ONE | {"each_step": "epsilon *= 0.97", "limit": 10},
    "epsilon-not-followed": choice_with("random.random() < epsilon", "np.random.randint(0, 1) < epsilon")
    | {"parameters": "0.3, 0.9, 0.25", "steps": 1500},
    "ties-go-one-way": LAKE | {"parameters": "0.3, 0.9, 0.05"},
    "reward-never-found": LAKE | FROM_ONE | {"episodes": 30, "limit": 5},
    "one-episode": LAKE | FROM_ONE | {"episodes": 1, "limit": 100, "table": "np.ones((16, 4))"},
    "truncation-ignored": {
        "env": "gym.make('CliffWalking-v1', max_episode_steps=10)",
        "before": "del epsilon",
        "choice": "0",
        "limit": 10**6,
        "done": "terminated",
        "steps": 5100,
    },
    "epsilon-does-not-fall": FROM_ONE
    | {
        "before": "epsilon_decay = 0.9",
        "each_episode": "epsilon = epsilon_decay ** random.random()",
        "limit": 10,
    },
    "one-step-episodes": {"done": "not terminated", "steps": 40},
}
LINES = {
    "integer-table": "Q = np.full",
    "shared-rows": "Q = [[0.0]",
    "table-reset": "env.reset()[0]; Q = np.zeros",
    "gamma-above-one": "0.3, 1.1",
    "epsilon-reversed": "random.random() > epsilon",
    "epsilon-collapses": "epsilon = min(",
    "epsilon-follows-the-step": "epsilon = 0.99**t",
}
LEGAL = {
    "plain": {},
    "decay": FROM_ONE
    | {"before": "epsilon_min = 0.05", "each_episode": "epsilon = max(0.05, epsilon * 0.9)"},
    "slow decay in place": FROM_ONE
    | {"before": "epsilon_decay = 0.9999"}
    | choice_with("< epsilon", "< epsilon * epsilon_decay**episode"),
    "one over k": FROM_ONE | {"each_episode": "epsilon = 1 / (episode + 2)"},
    "decay in place": FROM_ONE | choice_with("< epsilon", "< epsilon / (episode + 1)"),
    "ε is the chance of greed": choice_with("<", ">") | {"parameters": "0.3, 0.9, 0.9"},
    "evaluation": {"start": f"{RESET}; alpha, epsilon = (0.3, 0.5) if episode % 2 == 0 else (0.0, 0.0)"},
    "random ties": choice_with(GREEDY, "np.random.choice(np.flatnonzero(Q[state] == Q[state].max()))"),
    "softmax": {
        "before": "del epsilon",
        "choice": "np.random.choice(4, p=np.exp(Q[state]) / np.exp(Q[state]).sum())",
    },
    "whole numbers": {"table": "np.full((48, 4), 0)", "parameters": "1, 1, 0.2"},
    "cyclic ε": UNEVEN | {"before": "epsilon_decay = 0.9", "each_episode": "epsilon = 0.9 ** (episode % 7)"},
    "ε for each state": UNEVEN
    | {
        "before": "epsilon_min, N = 0.01, np.zeros(48)",
        "start": f"{RESET}; epsilon = 1 / (1 + N[state]) ** 0.7",
        "each_step": "N[state] += 1; epsilon = 1 / (1 + N[state]) ** 0.7",
    },
    "warm-up": FROM_ONE
    | {"before": "epsilon_decay, warmup = 0.9, 200", "each_episode": "if episode > warmup: epsilon *= 0.9"},
    "unnamed ε": UNNAMED | choice_with("epsilon", "0.2"),
    "fixed behaviour": UNNAMED | {"choice": "np.random.randint(4) if random.random() < 0.2 else 0"},
    "random warm-up": choice_with("random.random() <", "episode < 20 or random.random() <") | {"steps": 1200},
    "UCB beside a tolerance": {
        "before": "del epsilon; eps, N = 0.01, np.full((48, 4), 1e-9)",
        "choice": "int(np.argmax(Q[state] + N[state] ** -0.5))",
        "each_step": "N[previous, action] += 1",
    },
    "constant policy": UNNAMED | {"choice": "0"},
    "still searching": LAKE | FROM_ONE | {"steps": 200},
}


@pytest.mark.parametrize("kind", [*ERRORS, *WARNINGS])
def test_a_fault_gives_one_finding(kind):
    findings = diagnose(run_with(**(ERRORS | WARNINGS)[kind]), None)
    severity = "error" if kind in ERRORS else "warning"
    assert [(finding.severity, finding.kind) for finding in findings] == [(severity, kind)]
    if kind in LINES:
        assert LINES[kind] in findings[0].line.text


@pytest.mark.parametrize(
    "kind", ["acts-on-argmin", "acts-on-wrong-state", "action-not-advanced", "action-never-explored"]
)
def test_exploration_is_judged_when_epsilon_has_no_name(kind):
    changes = ERRORS[kind] | UNNAMED
    epsilon = "0.9" if kind == "action-never-explored" else "0.2"
    assert kinds_in(run_with(**changes | {"choice": changes["choice"].replace("epsilon", epsilon)})) == [kind]


def test_epsilon_is_seen_to_collapse_before_any_reward_is_found():
    assert kinds_in(run_with(**ERRORS["epsilon-collapses"] | LAKE)) == ["epsilon-collapses"]


def test_a_table_of_costs_is_best_where_it_is_lowest():
    changes = choice_with("argmax", "argmin") | {"update": "Q[state][action] -= alpha * 2 * reward -"}
    run = run_with(**changes)
    alphas = np.full(len(run.steps), 0.3)
    identification = Identification("sarsa", 0.9, alphas, ".3", 50, 50, rewards=-run.steps.reward)
    assert diagnose(run, identification) == []


def test_an_action_that_is_left_out_on_purpose_is_only_a_warning():
    choice = "np.random.randint(3) if random.random() < epsilon else int(np.argmax(Q[state][:3]))"
    findings = diagnose(run_with(choice=choice), None)
    assert [(finding.severity, finding.kind) for finding in findings] == [
        ("warning", "action-never-explored")
    ]


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({"each_episode": "alpha = 0.4 * 0.99**t"}, ["alpha-follows-the-step"]),
        ({"each_step": "alpha = 1 / (t + 3)"}, ["alpha-follows-the-step"]),
        ({"each_step": "epsilon = 0.9**t"}, ["epsilon-follows-the-step"]),
        ({"each_episode": "alpha *= 1.01"}, ["alpha-grows"]),
        ({"before": "alpha_decay = 0.9", "episodes": 40}, ["alpha-never-decays"]),
        (
            {"before": "alpha_min = 0.1", "each_episode": "alpha = random.uniform(0.3, 0.4)"},
            ["alpha-does-not-fall"],
        ),
        ({"before": "alpha_decay = 0.99", "each_episode": "alpha *= alpha_decay"}, []),
    ],
)
def test_schedules_are_judged_beside_the_rule(changes, kinds):
    run = run_with(400, **UNEVEN | changes)
    assert kinds_in(run, identify(run)) == kinds


def with_checkpoint(run, episode, table, **declared):
    values = {variable.name: variable.values[-1] for variable in run.declared} | declared
    return replace(run, checkpoints=(Checkpoint(20 * episode, episode, (table,), values),))


def test_a_checkpoint_shows_whether_epsilon_decays_later():
    run = run_with(before="epsilon_decay = 0.9", **FROM_ONE)
    table = run.tables[0].last
    assert diagnose(with_checkpoint(run, 2000, table, epsilon=0.5), None) == []
    [finding] = diagnose(with_checkpoint(run, 2000, table), None)
    assert (finding.severity, finding.kind) == ("error", "epsilon-never-decays")


def test_a_checkpoint_shows_whether_a_reward_is_found_later():
    run = run_with(**WARNINGS["ties-go-one-way"])
    assert diagnose(with_checkpoint(run, 100, np.ones((16, 4))), None) == []
    [finding] = diagnose(with_checkpoint(run, 999, np.zeros((16, 4))), None)
    assert "no reward in its first 1,000 episodes" in finding.message


def test_the_greedy_policy_is_that_of_the_last_checkpoint():
    small_lake = "gym.make('FrozenLake-v1', desc=['SF', 'HG'], is_slippery=False)"
    run = run_with(3, env=small_lake, table="np.zeros((4, 4))")
    later = with_checkpoint(run, 50, np.eye(4)[[2, 1, 0, 0]])
    assert "after 1,000 steps, its greedy policy is optimal" in describe_result(later, None)


@pytest.mark.parametrize("habit", LEGAL)
def test_a_legal_habit_gives_none(habit):
    assert diagnose(run_with(**LEGAL[habit]), None) == []


@pytest.mark.parametrize(
    ("alpha", "kinds"), [(0.1, []), (0.8, ["alpha-too-large"]), (1.5, ["alpha-above-one"])]
)
def test_the_step_size_is_judged_in_a_random_world(alpha, kinds):
    run = run_with(50, env="gym.make('CliffWalking-v1', is_slippery=True)")
    identification = Identification("q-learning", 0.9, np.full(len(run.steps), alpha), str(alpha), 50, 50)
    assert [finding.kind for finding in diagnose(run, identification)] == kinds


def test_the_greedy_policy_is_compared_with_the_best():
    small_lake = "gym.make('FrozenLake-v1', desc=['SF', 'HG'], is_slippery=False)"
    run = run_with(env=small_lake, table="np.zeros((4, 4))", episodes=40, **FROM_ONE)
    expected = "At the end, its greedy policy is optimal: it is worth .9 from the start with γ .9."
    assert describe_result(run, None) == expected
    assert describe_result(run_with(50), None).startswith("Part of the way through, after 50 steps")
    assert "The best is worth -7.458" in describe_result(run_with(50), None)


def test_predictions_are_compared_with_the_values_of_the_policy_that_was_followed():
    run = run_program("""
        env = gym.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
        V, gamma = np.zeros(3), 0.9
        for episode in range(12):
            state, done = env.reset()[0], False
            while not done:
                after, reward, done, _, _ = env.step(2)
                V[state] = reward + gamma * V[after] + 0.1 * done
                state = after
    """)
    assert "error is .095 against the exact values of the policy" in describe_result(run, None)
