import numpy as np
import pytest
from helpers import learn
from pytest import approx

from tdlab import InputError, Lab, compare
from tdlab.engine.engine import Engine, Loops
from tdlab.experiments import comparison as running
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.experiment import plan, read_sweep
from tdlab.experiments.result import ESTIMATE
from tdlab.lab.setup import make_setup


def test_the_first_run_is_the_lab_with_that_seed():
    (result,) = compare("gridworld", "tdlambda", runs=1, episodes=30, seed=4).results
    learner = Lab("gridworld", "tdlambda", seed=4).run(episodes=30).learners[0]
    assert (result.mean, result.lengths.sum()) == (learner.values[8], learner.steps)
    assert result.rms[-1] == approx(learner.rms)


def test_methods_and_settings_share_each_runs_experience():
    results = compare("walk", ["td0", "nstep:n=1", "mc"], runs=20, episodes=9, sweep="alpha=.1,.3").results
    assert np.array_equal(results[1].estimates, results[3].estimates)
    assert all(np.array_equal(result.lengths, results[0].lengths) for result in results)


def test_results_do_not_depend_on_the_cores():
    found = []
    for cores in (1, 5):
        found.append(compare("walk19", "td0", runs=900, episodes=20, engine=Engine(cores=cores)).results[0])
    assert len(found[0].batches) > 2
    assert np.array_equal(found[0].means, found[1].means)
    assert np.array_equal(found[0].squares, found[1].squares)


def test_running_statistics_are_those_of_the_runs(monkeypatch):
    monkeypatch.setattr(running, "BATCH_MARKS", 40)
    (result,) = compare("walk", "mc", runs=50, episodes=10, state="b").results
    finals = result.estimates
    assert (result.mean, result.variance) == approx((finals.mean(), finals.var()))
    assert result.mse == approx(((finals - 1 / 3) ** 2).mean())
    assert result.standard_error(ESTIMATE)[-1] == approx(finals.std(ddof=1) / 50**0.5)


def test_a_world_that_never_ends_is_counted_in_steps():
    mc, td = compare("jumps", ["mc", "td0"], runs=5).results
    assert mc.experiment.by_step
    assert mc.rms[-1] == mc.rms[0] > td.rms[-1]


def test_each_gamma_is_held_to_its_own_truth():
    low, high = compare("corridor", "mc:alpha=1", runs=1, episodes=1, sweep="gamma=.5,1").results
    assert (low.mean, high.mean, low.bias, high.bias) == approx((10 / 256, 10, 0, 0))


def test_diverged_runs_are_counted_and_spoil_the_mean():
    comparison = compare("walk19", "tdlambda:lambda=.9", runs=50, episodes=10, sweep="alpha=.1,1")
    calm, wild = comparison.results
    assert (calm.diverged, comparison.best()) == (0, calm)
    assert 0 < wild.diverged <= 50
    assert np.isnan([wild.mean, wild.rms[-1]]).all()


def test_stopping_keeps_what_is_done():
    comparison = running.Comparison(plan(make_setup("walk19", "td0"), runs=100_000, episodes=1000))
    while not comparison.results[0].runs:
        comparison.wait(0.01)
    comparison.stop()
    assert comparison.wait()
    assert 0 < comparison.results[0].runs == len(comparison.results[0].estimates) < 100_000


def test_sweeps_read_as_ranges_or_lists():
    assert read_sweep("alpha=0:.3:4").values == (0, 0.1, 0.2, 0.3)
    assert read_sweep("N = 8,1,2").values == (1, 2, 8)


@pytest.mark.parametrize(
    ("asked", "message"),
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
def test_an_absurd_request_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        compare("walk", "td0", **asked)


def test_batch_td_finds_the_values_of_the_observed_model():
    example_6_4 = [["A", 0, "B", 0], *[["B", 1]] * 6, ["B", 0]]
    assert learn("batch-td", example_6_4) == approx({"A": 0.75, "B": 0.75})
    assert learn("batch-td", [["B", 1]]) == {"B": 1}
    assert learn("batch-td", [["A", 0, "B"]], 0.9, {"B": 1}) == approx({"A": 0.9, "B": 1})
    assert learn("batch-td", [["A", 0, "A"]], 1, {"A": 0.5}) == {"A": 0.5}
    assert learn("batch-td", [["A", 1, "A"]]) == {"A": np.inf}


def test_few_but_costly_steps_ask_for_the_compiler(monkeypatch):
    asked = []
    monkeypatch.setattr(
        Engine, "request", lambda _, algorithms: asked.extend(algorithms) or comparison.stop()
    )
    experiment = plan(make_setup("maze", "dyna-q:planning=1000"), runs=10, episodes=50)
    comparison = Comparison(experiment, Engine(loops=Loops()))
    assert comparison.wait(30)
    assert asked[0].method.name == "dyna-q"
