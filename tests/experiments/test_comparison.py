"""Running a comparison: its shared random draws, its statistics, its sweeps and its limits."""

import numpy as np
import pytest
from helpers import learn
from pytest import approx

from tdlab import InputError, Lab, compare
from tdlab.engine.engine import Engine, Loops
from tdlab.experiments import comparison as comparison_module
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.experiment import plan, read_sweep
from tdlab.experiments.result import ESTIMATE
from tdlab.lab.setup import make_setup


def test_the_first_run_is_the_lab_with_that_seed():
    (result,) = compare("gridworld", "tdlambda", runs=1, episodes=30, seed=4).results
    learner = Lab("gridworld", "tdlambda", seed=4).run(episodes=30).learners[0]
    start_state = 8
    assert result.mean == learner.values[start_state]
    assert result.lengths.sum() == learner.steps
    assert result.rms[-1] == approx(learner.rms)


def test_methods_and_settings_share_each_runs_experience():
    results = compare("walk", ["td0", "nstep:n=1", "mc"], runs=20, episodes=9, sweep="alpha=.1,.3").results
    _, td0, _, one_step_td, _, _ = results  # These two both have α = 0.3.
    assert np.array_equal(td0.estimates, one_step_td.estimates)
    assert all(np.array_equal(result.lengths, results[0].lengths) for result in results)


def test_results_do_not_depend_on_the_number_of_cores():
    (one_core,) = compare("walk19", "td0", runs=900, episodes=20, engine=Engine(cores=1)).results
    (five_cores,) = compare("walk19", "td0", runs=900, episodes=20, engine=Engine(cores=5)).results
    assert len(one_core.estimate_batches) > 2
    assert np.array_equal(one_core.means, five_cores.means)
    assert np.array_equal(one_core.sums_of_squares, five_cores.sums_of_squares)


def test_statistics_merged_from_small_batches_equal_those_of_all_the_runs(monkeypatch):
    monkeypatch.setattr(comparison_module, "MAX_BATCH_MEASUREMENTS", 40)
    (result,) = compare("walk", "mc", runs=50, episodes=10, state="b").results
    estimates = result.estimates
    true_value = 1 / 3
    assert result.mean == approx(estimates.mean())
    assert result.variance == approx(estimates.var())
    assert result.mse == approx(((estimates - true_value) ** 2).mean())
    assert result.standard_error(ESTIMATE)[-1] == approx(estimates.std(ddof=1) / 50**0.5)


def test_a_world_that_never_ends_is_counted_in_steps():
    mc, td = compare("jumps", ["mc", "td0"], runs=5).results
    assert mc.experiment.by_step
    assert mc.rms[-1] == mc.rms[0] > td.rms[-1]


def test_each_swept_gamma_is_scored_against_its_own_true_value():
    discounted, undiscounted = compare(
        "corridor", "mc:alpha=1", runs=1, episodes=1, sweep="gamma=.5,1"
    ).results
    assert discounted.mean == approx(10 / 256)
    assert undiscounted.mean == approx(10)
    assert discounted.bias == approx(0)
    assert undiscounted.bias == approx(0)


def test_diverged_runs_are_counted_and_make_the_means_nan():
    comparison = compare("walk19", "tdlambda:lambda=.9", runs=50, episodes=10, sweep="alpha=.1,1")
    stable, unstable = comparison.results
    assert stable.diverged == 0
    assert comparison.best() is stable
    assert 0 < unstable.diverged <= 50
    assert np.isnan(unstable.mean)
    assert np.isnan(unstable.rms[-1])


def test_stopping_keeps_the_runs_that_have_finished():
    comparison = Comparison(plan(make_setup("walk19", "td0"), runs=100_000, episodes=1000))
    while not comparison.results[0].runs:
        comparison.wait(0.01)
    comparison.stop()
    assert comparison.wait()
    (result,) = comparison.results
    assert 0 < result.runs < 100_000
    assert len(result.estimates) == result.runs


def test_sweeps_read_as_ranges_or_lists():
    assert read_sweep("alpha=0:.3:4").values == (0, 0.1, 0.2, 0.3)
    assert read_sweep("N = 8,1,2").values == (1, 2, 8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 10**9}, "from 1 to 1,000,000"),
        ({"runs": 10**6, "episodes": 10**6}, "the limit is 1e\\+11"),
        ({"episodes": 10**6, "sweep": "alpha=0:1:21"}, "over the limit"),
        ({"sweep": "alpha=0:1:9999"}, "from 1 to 500"),
        ({"sweep": "alpha=0:2:3"}, "alpha must be"),
        ({"sweep": "alpha=0:1"}, "first, last, how many"),
        ({"sweep": "n=1,2"}, "None of these methods"),
        ({"state": "Z"}, "Unknown state"),
        ({"state": "(left)"}, "no estimate"),
    ],
)
def test_an_invalid_or_oversized_comparison_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare("walk", "td0", **options)


def test_batch_td_finds_the_values_of_the_observed_model():
    """`learn` takes episodes of alternating states and rewards, then γ, and then first estimates."""
    example_6_4 = [["A", 0, "B", 0], *[["B", 1]] * 6, ["B", 0]]
    assert learn("batch-td", example_6_4) == approx({"A": 0.75, "B": 0.75})
    assert learn("batch-td", [["B", 1]]) == {"B": 1}
    assert learn("batch-td", [["A", 0, "B"]], 0.9, {"B": 1}) == approx({"A": 0.9, "B": 1})
    assert learn("batch-td", [["A", 0, "A"]], 1, {"A": 0.5}) == {"A": 0.5}
    assert learn("batch-td", [["A", 1, "A"]]) == {"A": np.inf}


def test_few_but_costly_steps_ask_for_the_compiler(monkeypatch):
    requested = []

    def record_request_and_stop(_engine, algorithms):
        requested.extend(algorithms)
        comparison.stop()

    monkeypatch.setattr(Engine, "request", record_request_and_stop)
    experiment = plan(make_setup("maze", "dyna-q:planning=1000"), runs=10, episodes=50)
    comparison = Comparison(experiment, Engine(loops=Loops()))
    assert comparison.wait(30)
    assert requested[0].method.name == "dyna-q"
