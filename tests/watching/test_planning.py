"""Planning programs: a right one agrees, and each usual mistake is named."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from tdlab.watching.diagnoses.planning import check_planning

VALUE_ITERATION = """
gamma, theta = 0.9, 1e-6

def q(V, s, a):
    total = 0
    for p, after, r, done in P[s][a]:
        total += p * (r + gamma * V[after] * (not done))
    return total

def value_iteration():
    V = [0.0] * len(P)
    for sweep in range(200):
        delta = 0
        for s in P:
            new = max(q(V, s, a) for a in P[s])
            delta = max(delta, abs(new - V[s]))
            V[s] = new
        if delta < theta:
            break
    return V

V = value_iteration()
policy = {s: max(P[s], key=lambda a: q(V, s, a)) for s in P}
"""
POLICY_ITERATION = """
gamma, theta = 0.9, 1e-5

def q(V, s, a, gamma):
    return sum(p * (r + gamma * V[after] * (not done)) for p, after, r, done in P[s][a])

def evaluate(policy, gamma=0.8):
    V = np.zeros(len(P))
    for sweep in range(100):
        delta = 0
        for s in P:
            total = 0
            for a in P[s]:
                total += policy[s, a] * q(V, s, a, gamma)
            delta = max(delta, abs(total - V[s]))
            V[s] = total
        if delta < theta:
            break
    return V

def policy_iteration(gamma):
    policy = np.full((len(P), 4), 0.25)
    first = evaluate(policy, gamma)
    for _ in range(10):
        V = evaluate(policy, gamma)
        old = policy.copy()
        for s in P:
            policy[s] = np.eye(4)[np.argmax([q(V, s, a, gamma) for a in P[s]])]
        if (old == policy).all():
            break
    return policy, V

policy, V = policy_iteration(gamma)
"""
LAST_LINE = "policy, V = policy_iteration(gamma)"
EVALUATE_ONLY = (LAST_LINE, "V = evaluate(np.full((16, 4), 0.25), gamma)")
LAKE = "FrozenLake-v1"
CLIFF = "CliffWalking-v1"


def judge(env_id, *replacements, text=VALUE_ITERATION):
    env = gym.make(env_id)
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    variables = {"P": env.unwrapped.P, "np": np}
    path = Path("program.py").resolve()  # Each test runs in a folder of its own.
    path.write_text(text, "utf-8")
    exec(compile(text, path, "exec"), variables)
    return check_planning(env, variables.items(), [str(path)])


MEAN = ("max(q(V, s, a) for a in P[s])", "sum(q(V, s, a) for a in P[s]) / 4")


@pytest.mark.parametrize(
    ("env_id", "replacements"),
    [
        (LAKE, []),
        (CLIFF, []),
        (LAKE, [("1e-6", "0.01")]),
        (LAKE, [(" * (not done)", "")]),  # The lake's terminal states are worth 0 anyway.
        (LAKE, [("gamma", "g")]),
        (LAKE, [MEAN, ("value_iteration", "evaluate")]),
    ],
)
def test_a_right_program_agrees(env_id, replacements):
    verdict = judge(env_id, *replacements)
    assert verdict.agrees
    assert not verdict.findings


@pytest.mark.parametrize(
    ("kind", "env_id", "replacement"),
    [
        ("ignores-terminated", CLIFF, (" * (not done)", "")),
        ("gamma-missing", CLIFF, ("gamma * ", "")),
        ("last-outcome-only", LAKE, ("total +=", "total =")),
        ("overflow", LAKE, ("p * (", "(")),
        ("not-the-maximum", LAKE, MEAN),
        ("stops-early", CLIFF, ("abs(new - V[s])", "new - V[s]")),
        ("stops-early", LAKE, ("max(delta, abs(new - V[s]))", "abs(new - V[s])")),
        ("policy-not-greedy", LAKE, ("{s: max", "{s: min")),
    ],
)
def test_a_mistake_is_named(kind, env_id, replacement):
    verdict = judge(env_id, replacement)
    assert not verdict.agrees
    assert [(finding.severity, finding.kind) for finding in verdict.findings] == [("error", kind)]


def test_the_summary_gives_both_values_at_the_start():
    assert "it has -10, and the exact value is -7.458" in judge(CLIFF, (" * (not done)", "")).summary


def test_other_rewards_are_not_called_a_mistake():
    verdict = judge(LAKE, ("(r + ", "(r - 0.05 + "))
    assert not verdict.agrees
    assert not verdict.findings


def test_nothing_is_said_without_a_model():
    assert check_planning(gym.make("Blackjack-v1"), [("V", np.ones(16))], []) is None


def test_a_threshold_for_a_score_is_not_taken_for_the_stopping_threshold():
    verdict = judge(LAKE, MEAN, ("gamma, theta =", "reward_threshold = 0.7\ngamma, theta ="))
    assert [finding.kind for finding in verdict.findings] == ["not-the-maximum"]


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "V_random = evaluate(np.full((16, 4), 0.25))",
        "_, V_near = policy_iteration(0.6)",
        "gamma = 0.5",
        "V_default = evaluate(policy)",
        "V_down = evaluate(np.eye(4)[[1] * 16], gamma)",
        "V_best = V\nV = evaluate(np.full((16, 4), 0.25), gamma)",
        "V_rounded = V.round(1)",
    ],
)
def test_right_policy_iteration_agrees(ending):
    verdict = judge(LAKE, text=POLICY_ITERATION + ending)
    assert (verdict.agrees, verdict.findings) == (True, ())


@pytest.mark.parametrize(
    ("kind", "replacements"),
    [
        ("other-gamma", [("V = evaluate(policy, gamma)", "V = evaluate(policy)")]),
        ("other-gamma", [("r + gamma *", "r + 0.8 *")]),
        ("stale-values", [("return policy, V", "return policy, first")]),
        ("stale-values", [("return policy, V", "return policy, np.zeros(16)")]),
        ("stale-values", [("policy.copy()", "policy")]),  # One improvement happens to be enough here.
        ("policy-not-optimal", [("policy.copy()", "policy"), ("0.9, 1e-5", "0.99, 1e-5")]),
        ("policy-not-optimal", [("np.argmax", "np.argmin")]),
        ("last-action-only", [EVALUATE_ONLY, ("total +=", "total =")]),
        ("overflow", [EVALUATE_ONLY, ("policy[s, a] * ", "")]),
        ("wrong-backup", [EVALUATE_ONLY, ("V[after]", "V[s]")]),
        ("stops-early", [EVALUATE_ONLY, ("max(delta, abs(total - V[s]))", "abs(total - V[s])")]),
    ],
)
def test_a_mistake_in_evaluating_or_improving_is_named(kind, replacements):
    verdict = judge(LAKE, *replacements, text=POLICY_ITERATION)
    assert [(finding.severity, finding.kind) for finding in verdict.findings] == [("error", kind)]


def test_a_right_result_does_not_excuse_a_wrong_one():
    second = "def shifted():\n    return V + 0.1\nV_final = shifted()"
    verdict = judge(LAKE, text=POLICY_ITERATION + second)
    assert not verdict.agrees
    assert verdict.summary.startswith("`V_final` differs by at most .1 ")
