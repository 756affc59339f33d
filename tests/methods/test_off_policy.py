"""Learning about one policy while following another, with a table and with features."""

from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same, fresh, table_world
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import InputError, Lab, compare, open_lab
from tdlab.exact.targets import Targets
from tdlab.lab.log import write_log
from tdlab.lab.saving import command_line

ROOMS = """gamma = 0.9
start = "A"
features = { A = [1, 0], B = [1, 1] }
transitions = [
  { from = "A", action = "go", to = "B" },
  { from = "A", action = "back", to = "A", reward = 1 },
  { from = "B", action = "go", to = "end", reward = 2 },
  { from = "B", action = "back", to = "A", reward = 1 },
]
"""
EPISODES = """Episode 1
A, go, B, 0
B, back, A, 1
A, go, B, 0
B, go, end, 2
Episode 2
A, back, A, 1
A, go, B, 0
B, go, end, 2
"""


def two_rooms(method, **settings):
    """Return a lab that has learned off-policy from the two recorded episodes in the two-room world."""
    Path("rooms.toml").write_text(ROOMS)
    Path("rooms.txt").write_text(EPISODES)
    settings = {"policy": "go:epsilon=0.5", "behaviour": "uniform", "alpha": 0.2} | settings
    return Lab("rooms.toml", method, episodes_file="rooms.txt", **settings).run(episodes=2)


@pytest.mark.parametrize(
    ("method", "table_values", "weights"),
    [
        ("mc:", (1.080317, 0.956786), (1.770275, 0.630182)),
        ("mc:ratio=ordinary", (1.226160, 1.071600), (1.770275, 0.630182)),
        ("td0:", (0.269611, 1.069000), (1.039167, 0.773386)),
        ("nstep:n=2", (1.352998, 1.093500), (1.580767, 0.415624)),
        ("tdlambda:lambda=.5", (0.946440, 1.130294), (1.372680, 0.648886)),
        ("tdc:beta=.1", (0.268761, 1.057152), (0.980457, 0.742919)),
    ],
)
def test_two_off_policy_episodes_match_a_hand_calculation(method, table_values, weights):
    tabular, linear = two_rooms([method + ",features=table", method]).learners
    assert tabular.values[:2] == approx(table_values, abs=1e-6)
    assert tabular.weights is None
    assert linear.weights == approx(weights, abs=1e-6)
    assert linear.values[:2] == approx([weights[0], sum(weights)], abs=1e-5)


PREDICTORS = [
    "mc",
    "mc:visit=every,alpha=1/n",
    "td0",
    "td0:alpha=1/n",
    "nstep:n=3",
    "tdlambda",
    "tdc",
    "tdlambda:trace=replacing,alpha=1/n",
]
lab_settings = st.fixed_dictionaries(
    {
        "world": st.sampled_from(["walk", "gridworld", "maxbias"]),
        "seed": st.integers(0, 999),
        "gamma": st.sampled_from([0.8, 1]),
        "max_steps": st.sampled_from([None, 7]),
        "init": st.sampled_from([0, 0.3]),
    }
)


def with_options(method, options):
    """Return a method's text, such as `td0` or `td0:alpha=1`, with more options added."""
    separator = "," if ":" in method else ":"
    return method + separator + options


@pytest.mark.usefixtures("never_compile")
@given(lab_settings, st.sampled_from(PREDICTORS))
def test_with_b_equal_to_pi_or_no_ratio_each_method_is_its_on_policy_form(settings, method):
    soft_policy = "optimal:epsilon=0.5"
    on_policy = Lab(methods=method, policy=soft_policy, **settings)
    expected = on_policy.step(80).learners[0].values.tolist()

    b_is_pi = Lab(methods=method, policy=soft_policy, behaviour=soft_policy, **settings)
    assert b_is_pi.step(80).learners[0].values.tolist() == expected

    no_ratio = Lab(
        methods=with_options(method, "ratio=off"), policy="optimal", behaviour=soft_policy, **settings
    )
    assert no_ratio.step(80).learners[0].values.tolist() == expected


@pytest.mark.usefixtures("never_compile")
@given(lab_settings, st.sampled_from([*PREDICTORS, "lambda-return"]), st.booleans())
def test_with_one_hot_features_each_method_is_its_tabular_form(settings, method, off_policy):
    if off_policy and method != "lambda-return":
        settings |= {"policy": "optimal:epsilon=0.3", "behaviour": "uniform"}
        if method.startswith("mc"):
            method = with_options(method, "ratio=ordinary")  # Weighted sampling needs a table.
    methods = [method, with_options(method, "features=groups,count=99")]
    table, one_hot = Lab(methods=methods, **settings).step(80).learners
    assert one_hot.values == approx(table.values, rel=1e-12, abs=1e-12)
    assert one_hot.traces == approx(table.traces)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_deadly_triad_diverges_and_any_two_of_its_parts_do_not(seed):
    lab = Lab("doubling", seed=seed).run(episodes=100)
    assert lab.learners[0].weights == approx([146.17], abs=0.005)
    fixed_points = [learner.fixed_point for learner in lab.learners]
    stabilities = [None if fit is None else fit.stable for fit in fixed_points]
    assert stabilities == [False, None, True, None]

    whole_triad, *others = lab.run(episodes=2000).learners
    assert whole_triad.diverged
    assert all(learner.rms < 1e-6 for learner in others)


def test_bairds_counterexample_diverges_for_dp_and_td_but_not_for_tdc():
    dp = Lab("baird", "dp").step(1000).learners[0]
    assert dp.weights[[0, 6, 7]] == approx([114.434, 6.850, 335.001], abs=1e-3)
    td, tdc = compare("baird", runs=100, steps=1000).results
    assert 450 < td.rms[-1] < 750
    assert tdc.rms[-1] == approx(1.94, abs=0.03)
    assert Lab("baird", "td0:features=table").learners[0].values.tolist() == [3] * 6 + [12]


def test_ten_groups_on_the_long_walk_have_the_known_best_fit_and_fixed_point():
    methods = ["td0:features=groups,alpha=.001", "tdlambda:features=groups,lambda=1"]
    lab = Lab("walk1000", methods, weighting="visits")
    td0, td1 = lab.learners
    assert lab.true_values[1] == approx(-0.92196, abs=1e-5)

    assert td0.best_fit.weights[0] == approx(-0.8301, abs=1e-4)
    assert td0.task.error_of(td0.best_fit.values, by_visits=True) == approx(0.0544, abs=1e-4)
    assert td0.fixed_point.weights[0] == approx(-0.6932, abs=1e-4)
    assert td0.task.error_of(td0.fixed_point.values, by_visits=True) == approx(0.1167, abs=1e-4)
    assert td1.fixed_point.weights == approx(td0.best_fit.weights, abs=1e-6)

    lab.set_method(1, None).run(episodes=20_000)
    assert td0.weights == approx(td0.fixed_point.weights, abs=0.04)
    last_plotted_error = td0.error_curve.y[-1]
    assert td0.rms == approx(last_plotted_error, abs=0.01)
    assert last_plotted_error == approx(0.1167, abs=0.02)


@pytest.mark.parametrize("method", ["nstep:n=3", "tdlambda:lambda=.6", "td0:ratio=off", "tdc"])
def test_each_linear_method_settles_at_its_computed_fixed_point(method):
    method = with_options(method, "features=groups,count=2,alpha=.0002")
    lab = Lab("walk", method, policy="right:epsilon=.7", behaviour="uniform")
    learner = lab.step(3_000_000).learners[0]
    assert learner.weights == approx(learner.fixed_point.weights, abs=0.012)


def test_the_blackjack_model_has_the_known_values_and_agrees_with_gymnasium():
    lab = Lab("blackjack")
    optimal = Lab("blackjack", policy="optimal")
    assert lab.true_values[lab.world.find_state("(13, 2, True)")] == approx(-0.277204, abs=1e-6)
    assert lab.true_values[lab.world.find_state("(20,10,0)")] == approx(0.434958, abs=1e-6)
    assert optimal.true_values[lab.world.find_state("(16,10,0)")] == approx(-0.569307, abs=1e-6)
    live = Lab("Blackjack-v1", "mc:alpha=1/n", seed=1).run(episodes=4000).learners[0]
    assert live.return_curve.y[-1] == approx(lab.true_values @ lab.world.start, abs=0.12)


def test_weighted_sampling_is_exact_at_once_where_ordinary_has_infinite_variance():
    ordinary, weighted = Lab("oneloop").run(episodes=300).learners
    assert weighted.values[0] == 1
    assert ordinary.values[0] != 1

    task = ordinary.task
    targets = Targets(
        task.world,
        task.probabilities,
        gamma=1.0,
        values=np.zeros(3),
        state=0,
        behaviour=task.behaviour_probabilities,
    )
    assert targets.return_moments() == (approx(1), np.inf)
    assert targets.n_step_moments(1) == approx((0.1, 0.05 * 2**2 - 0.1**2))


def test_the_exact_moments_of_off_policy_targets_match_those_of_samples():
    world = table_world(
        ("A", "x", "B", 1, 1),
        ("A", "y", "A", 0.5, 0),
        ("A", "y", "end", 0.5, 3),
        ("B", "x", "end", 1, 2),
        ("B", "y", "A", 1, -1),
    )
    task = Lab(world, policy="x:epsilon=.7", behaviour="uniform", gamma=0.9).learners[0].task
    targets = Targets(
        world,
        task.probabilities,
        gamma=0.9,
        values=np.array([1.0, -1, 0]),
        state=0,
        behaviour=task.behaviour_probabilities,
        samples=200_000,
    )
    *_, sample_rows = targets.sample(n=3, lam=0.5, true_values=task.truth)
    exact_moments = (
        targets.return_moments(),
        targets.n_step_moments(1),
        targets.n_step_moments(3),
        targets.lambda_moments(0.5),
    )
    for samples, (mean, variance) in zip(sample_rows, exact_moments, strict=True):
        assert samples.mean() == approx(mean, abs=0.02)
        assert samples.var() == approx(variance, rel=0.03)


def test_off_policy_linear_methods_can_be_tuned_rewound_saved_and_logged():
    methods = [
        "mc",
        "tdlambda:features=tiles,count=2",
        "nstep:features=fourier,count=2,alpha=.05",
        "dp:features=groups",
    ]
    lab = Lab("gridworld", methods, behaviour="uniform", weighting="visits").step(60).drive("left")
    lab.tune(behaviour="optimal:epsilon=0.6", from_now=True).step(40)
    lab.tune(2, ratio="off").back(30)
    lab.tune(1, count=3)
    assert_same(lab, fresh(lab))
    lab.save("lab.toml")
    assert_same(open_lab("lab.toml"), lab)
    assert "--behaviour uniform --weighting visits" in command_line(lab.setup)
    list(write_log(lab.learners[2:3], Path("log.csv")))


@pytest.mark.parametrize("world", ["walk1000", "blackjack", "baird"])
def test_a_world_with_default_features_or_behaviour_replays_after_saving(world):
    lab = Lab(world).step(30)
    lab.save("lab.toml")
    assert_same(open_lab("lab.toml"), lab)


def test_a_behaviour_from_now_on_keeps_what_was_learned():
    lab = Lab("gridworld").step(200)
    before = [learner.values.tolist() for learner in lab.learners]
    lab.tune(behaviour="uniform", from_now=True)
    after = [learner.values.tolist() for learner in lab.learners]
    assert after == before


def test_a_live_environment_follows_the_behaviour():
    learner = Lab("Blackjack-v1", "td0", behaviour="uniform").step(200).learners[0]
    assert {visit.ratio for visit in learner.explain().visits} <= {0, 2}
    assert learner.pair_visits[learner.task.probabilities == 0].sum() > 50


@pytest.mark.parametrize(
    ("world", "method", "settings", "message"),
    [
        ("walk", "td0", {"behaviour": "left"}, "'left' never takes 'right' in A"),
        ("walk", "true-online", {"behaviour": "uniform"}, "true-online cannot correct"),
        ("walk", "sarsa", {"behaviour": "uniform"}, "sarsa chooses its own actions"),
        ("walk", "q-learning:features=groups", {}, "q-learning cannot use features"),
        ("walk", "batch-td:ratio=off", {}, "batch-td cannot correct"),
        ("walk", "td0:features=own", {}, "walk has no features of its own"),
        ("walk", "td0:count=3", {}, "no use for count with features=table"),
        ("walk", "dp:alpha=.1", {}, "no use for alpha with features=table"),
        ("walk", "mc:features=groups,ratio=weighted", {}, "needs a table"),
        ("walk", "td0:features=tiles,alpha=1/n", {}, "only where each state has one feature"),
        ("room", "td0:features=fourier,count=99", {"options": {"size": 100}}, "over the limit"),
    ],
)
def test_an_unsupported_combination_is_refused_with_its_cause(world, method, settings, message):
    with pytest.raises(InputError, match=message):
        Lab(world, method, **settings)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", B = [1, 1]", "", "Line 3: features has none for the state 'B'"),
        ("[1, 1]", "[1]", "Line 3: features for 'B' has 1 numbers"),
        ("gamma = 0.9", "weights = [1]", "Line 1: weights has 1 numbers"),
    ],
)
def test_a_fault_in_a_worlds_features_is_named(old, new, message):
    Path("rooms.toml").write_text(ROOMS.replace(old, new))
    with pytest.raises(InputError, match=message):
        Lab("rooms.toml")


def test_recorded_episodes_must_be_ones_that_the_behaviour_could_give():
    with pytest.raises(InputError, match="Step 2 of the episodes takes 'back' in B"):
        two_rooms("td0", policy="go", behaviour="go")


def test_a_step_is_explained_by_the_policies_that_were_in_force():
    lab = Lab("walk", "td0", policy="right").step(2).tune(behaviour="uniform", from_now=True)
    assert fresh(lab).learners[0].explain().visits[-1].ratio is None
    assert lab.step().learners[0].explain().visits[-1].ratio in (0, 2)


def test_no_fixed_point_is_claimed_for_episodes_with_a_time_limit():
    """TD(λ) settles here, but with a limit of one step it is TD(0) on A to B, which diverges."""
    assert Lab("doubling", "tdlambda:lambda=0.9").learners[0].fixed_point.stable
    learner = Lab("doubling", "tdlambda:lambda=0.9", max_steps=1).learners[0]
    assert learner.fixed_point is None
    assert learner.best_fit is None


def test_a_replacing_trace_leaves_a_feature_that_is_zero_alone():
    lab = Lab("walk", "tdlambda:features=fourier,count=2,trace=replacing,lambda=1", init=0)
    for action in ("right", "left", "left"):  # They are from C, D and C: x = (1, 0), (1, -.707), (1, 0).
        lab.drive(action)
    assert lab.learners[0].traces[lab.world.index["E"]] == approx(1 + 0.5**0.5)
