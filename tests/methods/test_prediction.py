import pytest
from helpers import learn
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import Lab

TWO_EPISODES = [["A", 0, "B", 0, "A", 0, "C", 1], ["B", 2, "A", 0, "B", 1]]

visits = st.tuples(st.sampled_from("ABC"), st.integers(-3, 3))
episode = st.lists(visits, min_size=1, max_size=8).map(lambda pairs: [x for pair in pairs for x in pair])
episodes = st.lists(episode, min_size=1, max_size=3)
fraction = st.sampled_from([0.0, 0.3, 0.5, 0.9, 1.0])


@pytest.mark.parametrize(
    ("method", "a", "b"),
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
def test_worked_episodes(method, a, b):
    assert learn(method + "alpha=.5", TWO_EPISODES, gamma=0.9) == approx({"A": a, "B": b, "C": 0.5}, abs=1e-6)


def test_first_visit_is_the_earliest():
    assert learn("mc:alpha=1/n", [["A", 1, "A", 0]]) == {"A": 1}
    assert learn("mc:alpha=1/n,visit=every", [["A", 1, "A", 0]]) == {"A": 0.5}


@pytest.mark.parametrize("method", ["td0", "nstep", "lambda-return", "tdlambda", "true-online"])
def test_a_cut_episode_bootstraps(method):
    assert learn(f"{method}:alpha=1", [["A", 0, "B"]], 0.9, {"B": 1}) == approx({"A": 0.9, "B": 1})


def test_mc_learns_nothing_from_a_cut_episode():
    assert learn("mc:alpha=1", [["A", 5, "B"], ["B", 1]]) == {"A": 0, "B": 1}


def test_an_episode_shorter_than_n_is_learned():
    assert learn("nstep:n=4,alpha=.5", [["A", 0, "B", 1]]) == {"A": 0.5, "B": 0.5}


def test_traces_last_exactly_one_episode():
    assert learn("tdlambda:lambda=1", [["A", 0], ["B", 1]])["A"] == 0
    assert learn("tdlambda:lambda=1", [["A", 0, "B", 1]], 0.9)["A"] == approx(0.09)


def test_traced_states_share_the_error_not_the_target():
    assert learn("tdlambda:lambda=1,alpha=.5", [["A", 1, "B", 0]])["A"] == 0.5


@given(episodes, fraction, fraction)
def test_one_step_and_no_trace_are_td0(episodes, alpha, gamma):
    expected = learn(f"td0:alpha={alpha}", episodes, gamma)
    for method in ("nstep:n=1", "tdlambda:lambda=0", "true-online:lambda=0"):
        assert learn(f"{method},alpha={alpha}", episodes, gamma) == approx(expected)


@given(episodes, fraction, fraction)
def test_long_n_and_lambda_one_are_every_visit_mc(episodes, alpha, gamma):
    expected = learn(f"mc:visit=every,alpha={alpha}", episodes, gamma)
    for method in ("nstep:n=8", "lambda-return:lambda=1", "true-online:lambda=1"):
        assert learn(f"{method},alpha={alpha}", episodes, gamma) == approx(expected, abs=1e-9)


def online_lambda_return(episodes, alpha, gamma, lam):
    """Section 12.4 to the letter: every step redoes the episode's updates toward truncated returns."""
    values = dict.fromkeys({state for e in episodes for state in e[::2]}, 0.0)
    for e in episodes:
        states, rewards, weights = e[::2], e[1::2], [dict(values)]

        def n_step(t, n, states=states, rewards=rewards, weights=weights):
            ahead = weights[t + n - 1][states[t + n]] if t + n < len(states) else 0
            return sum(gamma**k * rewards[t + k] for k in range(n)) + gamma**n * ahead

        for horizon in range(1, len(states) + 1):
            values = dict(weights[0])
            for t in range(horizon):
                target = sum((1 - lam) * lam ** (n - 1) * n_step(t, n) for n in range(1, horizon - t))
                target += lam ** (horizon - t - 1) * n_step(t, horizon - t)
                values[states[t]] += alpha * (target - values[states[t]])
            weights.append(values)
    return values


@given(episodes, fraction, fraction, fraction)
def test_true_online_is_the_online_lambda_return(episodes, alpha, gamma, lam):
    expected = online_lambda_return(episodes, alpha, gamma, lam)
    assert learn(f"true-online:alpha={alpha},lambda={lam}", episodes, gamma) == approx(expected, abs=1e-9)


@given(episode, fraction, fraction)
def test_forward_and_backward_increments_agree_when_values_hardly_move(episode, gamma, lam):
    start = {state: value for state, value in {"A": 1.0, "B": -2.0, "C": 0.5}.items() if state in episode}
    forward, backward = (
        {
            s: (v - start[s]) / 1e-8
            for s, v in learn(f"{m}:alpha=1e-8,lambda={lam}", [episode], gamma, start).items()
        }
        for m in ("lambda-return", "tdlambda")
    )
    assert forward == approx(backward, abs=1e-4)


def test_dp_after_three_sweeps_of_figure_4_1():
    assert Lab("corners", "dp").step(3).learners[0].values[:4] == approx([0, -2.4375, -2.9375, -3])


@pytest.mark.parametrize("world", ["gridworld", "corridor", "frozenlake"])
def test_estimates_reach_the_exact_values(world):
    methods = ["mc:alpha=1/n", "td0", "nstep", "lambda-return", "tdlambda", "true-online", "dp"]
    lab = Lab(world, methods, alpha=0.0005).run(episodes=4_000_000)
    assert max(learner.rms for learner in lab.learners) < 0.015
    assert lab.learners[-1].rms < 1e-12
