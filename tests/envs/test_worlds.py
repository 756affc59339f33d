"""The built-in worlds: their options, their documentation, and their registration with Gymnasium."""

import subprocess
import sys

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from tdlab import InputError, load_world
from tdlab.envs.catalogue import WORLDS

for_every_world = pytest.mark.parametrize("built_in", WORLDS.values(), ids=WORLDS)


@for_every_world
def test_every_world_is_a_gymnasium_environment(built_in):
    env = gym.make(f"tdlab/{built_in.gymnasium_name}-v0")
    check_env(env.unwrapped, skip_render_check=True)


@for_every_world
def test_every_world_documents_its_actions_rewards_and_ending(built_in):
    for heading in ("Actions:", "Rewards:", "Ending:"):
        assert heading in built_in.describe.__doc__


def test_an_environment_takes_its_worlds_options_as_keywords():
    right = 1
    env = gym.make("tdlab/Corridor-v0", length=3, prize=7)
    assert env.reset(seed=0) == (0, {})
    # A step's result begins with the observation, the reward, and whether the episode has terminated.
    assert env.step(right)[:3] == (1, 0, False)
    assert env.step(right)[:3] == (2, 7, True)


@pytest.mark.parametrize("import_order", ["tdlab, gymnasium", "gymnasium, tdlab"])
def test_worlds_register_whichever_package_is_imported_first(import_order):
    program = (
        f"import sys, {import_order}\n"
        "gymnasium.make('tdlab/Walk-v0')\n"
        "assert not {'textual', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_toy_text_worlds_keep_their_maps_and_action_names():
    lake = load_world("FrozenLake-v1", {"desc": "['SF', 'HG']", "is_slippery": "no"})
    assert lake.layout.marks == {0: "S", 2: "H", 3: "G"}
    assert lake.actions == ("left", "down", "right", "up")
    assert set(lake.probability) == {1}

    cliff = load_world("CliffWalking-v1")
    assert cliff.actions[0] == "up"
    assert cliff.nonterminal.sum() == 37


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("coridor", {}, "Did you mean 'corridor'"),
        ("room", {"size": "101"}, "size must be a whole number from 2 to 100"),
        ("room", {"size": "2.5"}, "whole number"),
        ("room", {"sise": "5"}, "Did you mean 'size'"),
        ("gridworld", {"slip": "nan"}, "slip must be a number from 0 to 1"),
        ("gridworld", {"pay": "later"}, "entry or exit"),
        ("Nowhere-v0", {}, "could not make"),
        ("FrozenLake-v1", {"colour": "red"}, "colour"),
    ],
)
def test_a_wrong_name_or_option_is_refused_with_its_cause(name, options, message):
    with pytest.raises(InputError, match=message):
        load_world(name, options)
