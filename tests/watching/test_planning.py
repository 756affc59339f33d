"""Planning programs: a right one agrees, and each usual mistake is named."""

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
LAKE = "FrozenLake-v1"
CLIFF = "CliffWalking-v1"


def judge(env_id, *replacements):
    env = gym.make(env_id)
    text = VALUE_ITERATION
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    variables = {"P": env.unwrapped.P, "np": np}
    exec(compile(text, "program.py", "exec"), variables)
    return check_planning(env, variables.items())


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
    assert check_planning(gym.make("Blackjack-v1"), [("V", np.ones(16))]) is None


def test_a_threshold_for_a_score_is_not_taken_for_the_stopping_threshold():
    verdict = judge(LAKE, MEAN, ("gamma, theta =", "reward_threshold = 0.7\ngamma, theta ="))
    assert [finding.kind for finding in verdict.findings] == ["not-the-maximum"]
