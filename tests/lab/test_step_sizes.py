"""The step sizes that methods get by default, in each world and with each kind of features."""

import shlex

import pytest
from student import Student

from tdlab import Lab, compare, open_lab
from tdlab.envs.catalogue import WORLDS
from tdlab.lab.saving import command_line


def alpha_of(lab):
    """Return the first learner's step size."""
    return lab.now.specs[0].settings["alpha"]


@pytest.mark.parametrize(
    ("world", "method", "alpha"),
    [
        ("windy", "sarsa", 0.5),
        ("windy", "q-learning", 0.5),
        ("windy", "td0", 0.1),
        ("windy", "sarsa:alpha=0.1", 0.1),
        ("blackjack", "mc", "1/n"),
        ("blackjack", "tdlambda", 0.05),
        ("baird", "tdc", 0.005),
        ("baird", "dp", 0.01),
        ("baird", "td0:features=table", 0.1),
        ("doubling", "td0", 0.1),
        ("walk", "td0:features=groups,count=2", 0.1),
        ("walk", "td0:features=tiles,count=2,tilings=8", 0.1 / 8),
        ("walk1000", "td0:features=tiles", 0.05 / 4),
        ("walk1000", "mc:features=groups", 0.002),
    ],
)
def test_the_default_step_size(world, method, alpha):
    assert alpha_of(Lab(world, method)) == alpha


def test_an_alpha_for_all_methods_overrides_the_worlds_default():
    assert alpha_of(Lab("windy", "sarsa", alpha=0.2)) == 0.2


def test_default_sarsa_finishes_about_as_many_windy_episodes_as_in_the_book():
    assert 140 <= Lab("windy", "sarsa").step(8000).learners[0].episodes <= 200


def test_the_default_step_size_for_tiles_is_the_same_however_they_are_chosen():
    named = Lab("walk1000", "td0:features=tiles")
    tuned = Lab("walk1000", "td0").tune(features="tiles")
    picked = Student("walk1000").press("1 ~").choose("tiles,count=10").lab
    switched = Student("walk1000", "mc:features=tiles").press("m").choose("td0").lab
    assert [alpha_of(lab) for lab in (named, tuned, picked, switched)] == [0.0125] * 4
    (result,) = compare("walk1000", ["td0:features=tiles"], runs=1, episodes=1).results
    assert result.parameters["alpha"] == 0.0125


def test_a_step_size_that_was_given_stays_when_the_features_change():
    assert alpha_of(Lab("walk", "td0:alpha=0.1").tune(features="tiles")) == 0.1
    assert alpha_of(Lab("walk", "td0").tune(alpha=0.3, features="tiles")) == 0.3


def test_a_saved_lab_and_a_printed_command_keep_a_step_size_that_is_not_the_worlds():
    lab = Lab("windy", "sarsa:alpha=0.1")
    lab.save("lab.toml")
    assert alpha_of(open_lab("lab.toml")) == 0.1
    assert "sarsa:alpha=0.1" in shlex.split(command_line(lab.setup))


@pytest.mark.parametrize("features", ["tiles", "fourier"])
@pytest.mark.parametrize("method", ["td0", "tdlambda", "tdc"])
@pytest.mark.parametrize("world", ["gridworld", "frozenlake", "walk19"])
def test_no_default_diverges_with_features(world, method, features):
    (learner,) = Lab(world, f"{method}:features={features}").step(1500).learners
    assert learner.rms < 0.6


def test_default_tdc_is_stable_on_bairds_example():
    assert Lab("baird", "tdc").step(1000).learners[0].rms == pytest.approx(1.94, abs=0.3)


@pytest.mark.parametrize("name", WORLDS)
def test_naming_a_worlds_own_method_gives_the_worlds_step_size(name):
    for spec in Lab(name).setup.specs:
        features = ",".join(f"{key}={value}" for key, value in spec.feature_settings.items())
        text = f"{spec.method.name}:{features}" if spec.accepts("features") else spec.method.name
        assert alpha_of(Lab(name, text)) == spec.settings["alpha"]
