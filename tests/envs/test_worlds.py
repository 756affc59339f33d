import subprocess
import sys

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from tdlab import InputError, load_world
from tdlab.envs.catalogue import WORLDS


@pytest.mark.parametrize("row", WORLDS.values(), ids=WORLDS)
def test_every_world_is_a_gymnasium_environment(row):
    check_env(gym.make(f"tdlab/{row.gymnasium_name}-v0").unwrapped, skip_render_check=True)


def test_an_environment_takes_options_and_steps():
    env = gym.make("tdlab/Corridor-v0", length=3, prize=7)
    assert env.reset(seed=0) == (0, {})
    assert [env.step(1)[:3] for _ in range(2)] == [(1, 0, False), (2, 7, True)]


@pytest.mark.parametrize("first", ["tdlab, gymnasium", "gymnasium, tdlab"])
def test_worlds_register_whichever_is_imported_first(first):
    code = f"import sys, {first}; gymnasium.make('tdlab/Walk-v0')\n"
    code += "assert not {'textual', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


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
def test_mistakes_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        load_world(name, options)
