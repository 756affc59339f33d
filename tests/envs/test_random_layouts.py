"""An environment that draws its layout at random is one world, or is refused."""

import random
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from tdlab import InputError, Lab, compare, load_world

PRIZE = """
import os
import random

import gymnasium as gym
import numpy as np
from numpy.random import default_rng

AT_IMPORT = random.random()
SHARED = default_rng(1)
SOURCES = {
    "random": lambda env: random.random(),
    "np.random": lambda env: np.random.rand(),
    "np_random": lambda env: env.np_random.random(),
    "default_rng": lambda env: default_rng().random(),
    "RandomState": lambda env: np.random.RandomState().rand(),
    "Random": lambda env: random.Random().random(),
    "reseeded": lambda env: random.seed(None) or np.random.seed(None) or random.random() + np.random.rand(),
    "space": lambda env: float(gym.spaces.Discrete(10**6).sample()),
    "import": lambda env: AT_IMPORT,
    "urandom": lambda env: int.from_bytes(os.urandom(3)),
    "shared": lambda env: SHARED.random(),
}

class Prize(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)

    def __init__(self, source, late=False, table=False):
        self.draw = SOURCES[source]
        self.prize = None if late else self.draw(self)
        if table:
            self.P = {s: {a: [(1.0, 1, self.prize, True)] for a in range(2)} for s in range(2)}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        if self.prize is None:
            self.prize = self.draw(self)
        return 0, {}

    def step(self, action):
        return 1, self.prize, True, False, {}

gym.register("Prize-v0", Prize)
"""
NAME = "prize:Prize-v0"
METHODS = ["q-learning:alpha=1", "sarsa:alpha=1,epsilon=1"]
SEEDABLE = [
    "random",
    "np.random",
    "np_random",
    "default_rng",
    "RandomState",
    "Random",
    "reseeded",
    "space",
    "import",
]


@pytest.fixture(autouse=True)
def prize(monkeypatch):
    Path("prize.py").write_text(PRIZE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("prize", None)
    gym.registry.pop("Prize-v0", None)


def prizes(lab):
    return {float(learner.values[0]) for learner in lab.learners}


@pytest.mark.parametrize("source", SEEDABLE)
def test_panels_labs_and_comparisons_have_one_layout(source):
    options = {"source": source}
    found = set()
    for seed in (0, 0, 1):
        found |= prizes(Lab(NAME, METHODS, options=options, seed=seed).step(20))
    for result in compare(NAME, METHODS, options=options, runs=4, episodes=5).results:
        found |= set(result.estimates.tolist())
    assert len(found) == 1
    assert found != {0}


def test_a_saved_lab_has_the_same_layout_in_another_process():
    expected = []
    for source in SEEDABLE:
        lab = Lab(NAME, METHODS, options={"source": source}).step(20)
        lab.save(f"{source}.toml")
        expected.append([float(learner.values[0]) for learner in lab.learners])
    program = (
        "import tdlab\n"
        f"labs = [tdlab.open_lab(source + '.toml', allow_import=True) for source in {SEEDABLE}]\n"
        "print([[float(learner.values[0]) for learner in lab.learners] for lab in labs])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == str(expected)


@pytest.mark.parametrize(
    ("name", "options"),
    [(NAME, {"source": "default_rng", "table": True}), ("FrozenLake-v1", {"map_name": None})],
)
def test_a_random_table_is_the_same_each_time(name, options):
    world = load_world(name, options)
    assert world.has_model
    assert world.description == load_world(name, options).description


@pytest.mark.parametrize("table", [False, True])
@pytest.mark.parametrize("source", ["urandom", "shared"])
def test_a_layout_that_cannot_be_seeded_is_refused(source, table):
    with pytest.raises(InputError, match="a different world each time it is made"):
        load_world(NAME, {"source": source, "table": table})


@pytest.mark.parametrize("source", ["np_random", "random", "default_rng"])
def test_a_layout_that_is_kept_from_the_first_reset_is_refused(source):
    with pytest.raises(InputError, match="Draw its layout in __init__"):
        load_world(NAME, {"source": source, "late": True})


def test_the_callers_own_randomness_is_left_alone():
    python_state, numpy_state = random.getstate(), np.random.get_state()
    Lab(NAME, options={"source": "reseeded"}).step(5)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(), numpy_state)
    assert np.random.default_rng().random() != np.random.default_rng().random()
