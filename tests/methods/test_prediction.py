"""The prediction methods match hand calculations, each other's special cases, and the exact values.

An episode is written as alternating states and rewards. One that stops on a state is truncated there.
"""

from itertools import chain

import pytest
from helpers import learn
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import Lab

TWO_EPISODES = [["A", 0, "B", 0, "A", 0, "C", 1], ["B", 2, "A", 0, "B", 1]]

state_and_reward = st.tuples(st.sampled_from("ABC"), st.integers(-3, 3))
episode_steps = st.lists(state_and_reward, min_size=1, max_size=8)
any_episode = episode_steps.map(lambda steps: list(chain.from_iterable(steps)))
any_episodes = st.lists(any_episode, min_size=1, max_size=3)
any_fraction = st.sampled_from([0.0, 0.3, 0.5, 0.9, 1.0])


@pytest.mark.parametrize(
    ("method", "value_of_a", "value_of_b"),
    [
        ("mc:", 0.632250, 1.607500),
        ("mc:visit=every,", 0.766125, 1.303750),
        ("td0:", 0.45, 1.0),
        ("nstep:n=2,", 0.675, 1.0),
        ("lambda-return:lambda=.5,", 0.371672, 1.108939),
        ("tdlambda:lambda=.5,", 0.584347, 1.139127),
        ("tdlambda:lambda=.5,trace=replacing,", 0.555580, 1.167252),
        ("true-online:lambda=.5,", 0.610369, 1.162646),
    ],
)
def test_two_episodes_match_a_hand_calculation(method, value_of_a, value_of_b):
    values = learn(method + "alpha=.5", TWO_EPISODES, gamma=0.9)
    assert values == approx({"A": value_of_a, "B": value_of_b, "C": 0.5}, abs=1e-6)


def test_first_visit_mc_uses_only_the_earliest_visit():
    assert learn("mc:alpha=1/n", [["A", 1, "A", 0]]) == {"A": 1}
    assert learn("mc:alpha=1/n,visit=every", [["A", 1, "A", 0]]) == {"A": 0.5}


@pytest.mark.parametrize("method", ["td0", "nstep", "lambda-return", "tdlambda", "true-online"])
def test_a_truncated_episode_bootstraps_from_its_last_state(method):
    values = learn(f"{method}:alpha=1", [["A", 0, "B"]], gamma=0.9, init={"B": 1})
    assert values == approx({"A": 0.9, "B": 1})


def test_mc_learns_nothing_from_a_truncated_episode():
    assert learn("mc:alpha=1", [["A", 5, "B"], ["B", 1]]) == {"A": 0, "B": 1}


def test_an_episode_shorter_than_n_is_learned():
    assert learn("nstep:n=4,alpha=.5", [["A", 0, "B", 1]]) == {"A": 0.5, "B": 0.5}


def test_traces_last_exactly_one_episode():
    assert learn("tdlambda:lambda=1", [["A", 0], ["B", 1]])["A"] == 0
    assert learn("tdlambda:lambda=1", [["A", 0, "B", 1]], gamma=0.9)["A"] == approx(0.09)


def test_traced_states_share_the_error_not_the_target():
    assert learn("tdlambda:lambda=1,alpha=.5", [["A", 1, "B", 0]])["A"] == 0.5


@given(any_episodes, any_fraction, any_fraction)
def test_one_step_and_no_trace_are_td0(episodes, alpha, gamma):
    expected = learn(f"td0:alpha={alpha}", episodes, gamma)
    for method in ("nstep:n=1", "tdlambda:lambda=0", "true-online:lambda=0"):
        assert learn(f"{method},alpha={alpha}", episodes, gamma) == approx(expected)


@given(any_episodes, any_fraction, any_fraction)
def test_long_n_and_lambda_one_are_every_visit_mc(episodes, alpha, gamma):
    expected = learn(f"mc:visit=every,alpha={alpha}", episodes, gamma)
    for method in ("nstep:n=8", "lambda-return:lambda=1", "true-online:lambda=1"):
        assert learn(f"{method},alpha={alpha}", episodes, gamma) == approx(expected, abs=1e-9)


def online_lambda_return(episodes, alpha, gamma, lam):
    """Return the estimates of the online λ-return algorithm, exactly as section 12.4 defines it."""
    values = {state: 0.0 for episode in episodes for state in episode[::2]}
    for episode in episodes:
        values = online_lambda_return_episode(values, episode, alpha, gamma, lam)
    return values


def online_lambda_return_episode(first_values, episode, alpha, gamma, lam):
    """Return the estimates after one episode, in which each step redoes all the updates so far."""
    states = episode[::2]
    rewards = episode[1::2]
    values_by_horizon = [first_values]

    def n_step_return(t, n):
        """Return G_{t:t+n}, which bootstraps from the estimates at the horizon t + n − 1."""
        reward_sum = sum(gamma**k * rewards[t + k] for k in range(n))
        if t + n == len(states):
            return reward_sum
        return reward_sum + gamma**n * values_by_horizon[t + n - 1][states[t + n]]

    for horizon in range(1, len(states) + 1):
        values = dict(first_values)
        for t in range(horizon):
            longest = horizon - t
            target = sum((1 - lam) * lam ** (n - 1) * n_step_return(t, n) for n in range(1, longest))
            target += lam ** (longest - 1) * n_step_return(t, longest)
            values[states[t]] += alpha * (target - values[states[t]])
        values_by_horizon.append(values)
    return values_by_horizon[-1]


@given(any_episodes, any_fraction, any_fraction, any_fraction)
def test_true_online_is_the_online_lambda_return(episodes, alpha, gamma, lam):
    expected = online_lambda_return(episodes, alpha, gamma, lam)
    assert learn(f"true-online:alpha={alpha},lambda={lam}", episodes, gamma) == approx(expected, abs=1e-9)


@given(any_episode, any_fraction, any_fraction)
def test_forward_and_backward_increments_agree_when_values_hardly_move(episode, gamma, lam):
    tiny_alpha = 1e-8
    init = {state: value for state, value in {"A": 1.0, "B": -2.0, "C": 0.5}.items() if state in episode}

    def increments(method):
        """Return the change that the method makes to each estimate, divided by α."""
        values = learn(f"{method}:alpha={tiny_alpha},lambda={lam}", [episode], gamma, init)
        return {state: (value - init[state]) / tiny_alpha for state, value in values.items()}

    assert increments("lambda-return") == approx(increments("tdlambda"), abs=1e-4)


def test_three_sweeps_of_policy_evaluation_match_figure_4_1():
    learner = Lab("corners", "dp").step(3).learners[0]
    assert learner.values[:4] == approx([0, -2.4375, -2.9375, -3])


@pytest.mark.parametrize("world", ["gridworld", "corridor", "frozenlake"])
def test_estimates_reach_the_exact_values(world):
    methods = ["mc:alpha=1/n", "td0", "nstep", "lambda-return", "tdlambda", "true-online", "dp"]
    lab = Lab(world, methods, alpha=0.0005).run(episodes=4_000_000)
    assert max(learner.rms for learner in lab.learners) < 0.015
    assert lab.learners[-1].rms < 1e-12
