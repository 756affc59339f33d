"""An environment that draws its layout at random must get the same layout every time, or be refused."""

import random
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from tdlab import InputError, Lab, compare, load_world

PRIZE_MODULE = """
import os
import random

import gymnasium as gym
import numpy as np
from numpy.random import default_rng

DRAWN_AT_IMPORT = random.random()
SHARED_GENERATOR = default_rng(1)

def draw_after_reseeding(env):
    random.seed(None)
    np.random.seed(None)
    return random.random() + np.random.rand()

SOURCES = {
    "random": lambda env: random.random(),
    "np.random": lambda env: np.random.rand(),
    "np_random": lambda env: env.np_random.random(),
    "default_rng": lambda env: default_rng().random(),
    "RandomState": lambda env: np.random.RandomState().rand(),
    "Random": lambda env: random.Random().random(),
    "reseeded": draw_after_reseeding,
    "space": lambda env: float(gym.spaces.Discrete(10**6).sample()),
    "import": lambda env: DRAWN_AT_IMPORT,
    "urandom": lambda env: int.from_bytes(os.urandom(3)),
    "shared": lambda env: SHARED_GENERATOR.random(),
}

class Prize(gym.Env):
    '''An episode is one step. It pays a prize that is drawn once: in __init__, or at the first reset.'''

    observation_space = gym.spaces.Discrete(2)
    action_space = gym.spaces.Discrete(2)

    def __init__(self, source, draws_at_reset=False, has_table=False):
        self.draw = SOURCES[source]
        self.prize = None if draws_at_reset else self.draw(self)
        if has_table:
            outcomes = [(1.0, 1, self.prize, True)]
            self.P = {state: {0: outcomes, 1: outcomes} for state in range(2)}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        if self.prize is None:
            self.prize = self.draw(self)
        return 0, {}

    def step(self, action):
        return 1, self.prize, True, False, {}

gym.register("Prize-v0", Prize)
"""
PRIZE_ID = "prize:Prize-v0"
METHODS = ["q-learning:alpha=1", "sarsa:alpha=1,epsilon=1"]
SEEDABLE_SOURCES = [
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
def prize_module(monkeypatch):
    """Write the module that defines the Prize environment, and undo its import afterwards."""
    Path("prize.py").write_text(PRIZE_MODULE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("prize", None)
    gym.registry.pop("Prize-v0", None)


def learned_prizes(lab):
    """Return each learner's estimate of the start state, which with α = 1 is the prize that it was paid."""
    return [float(learner.values[0]) for learner in lab.learners]


@pytest.mark.parametrize("source", SEEDABLE_SOURCES)
def test_every_learner_lab_and_comparison_gets_the_same_layout(source):
    options = {"source": source}
    prizes = set()
    for seed in (0, 0, 1):
        lab = Lab(PRIZE_ID, METHODS, options=options, seed=seed).step(20)
        prizes.update(learned_prizes(lab))
    for result in compare(PRIZE_ID, METHODS, options=options, runs=4, episodes=5).results:
        prizes.update(result.estimates.tolist())
    assert len(prizes) == 1
    assert prizes != {0}


def test_a_saved_lab_has_the_same_layout_in_another_process():
    expected = []
    for source in SEEDABLE_SOURCES:
        lab = Lab(PRIZE_ID, METHODS, options={"source": source}).step(20)
        lab.save(f"{source}.toml")
        expected.append(learned_prizes(lab))
    program = (
        "import tdlab\n"
        f"labs = [tdlab.open_lab(source + '.toml', allow_import=True) for source in {SEEDABLE_SOURCES}]\n"
        "print([[float(learner.values[0]) for learner in lab.learners] for lab in labs])"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.strip() == str(expected)


@pytest.mark.parametrize(
    ("name", "options"),
    [(PRIZE_ID, {"source": "default_rng", "has_table": True}), ("FrozenLake-v1", {"map_name": None})],
)
def test_a_random_table_is_the_same_each_time_it_is_loaded(name, options):
    world = load_world(name, options)
    assert world.has_model
    assert world.description == load_world(name, options).description


@pytest.mark.parametrize("has_table", [False, True])
@pytest.mark.parametrize("source", ["urandom", "shared"])
def test_a_layout_that_cannot_be_seeded_is_refused(source, has_table):
    with pytest.raises(InputError, match="a different world each time it is made"):
        load_world(PRIZE_ID, {"source": source, "has_table": has_table})


@pytest.mark.parametrize("source", ["np_random", "random", "default_rng"])
def test_a_layout_that_is_kept_from_the_first_reset_is_refused(source):
    with pytest.raises(InputError, match="Draw its layout in __init__"):
        load_world(PRIZE_ID, {"source": source, "draws_at_reset": True})


def test_making_an_environment_leaves_the_callers_random_generators_as_they_were():
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    Lab(PRIZE_ID, options={"source": "reseeded"}).step(5)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(), numpy_state)
    assert np.random.default_rng().random() != np.random.default_rng().random()
