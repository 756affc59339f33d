"""What is taken from an environment, and what is doubted."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import CliffWalkingEnv
from helpers import assert_same, fresh
from pytest import approx
from student import Student

from tdlab import InputError, Lab, load_world, open_lab
from tdlab.methods import METHODS


@pytest.fixture
def register():
    def named(make):
        gym.register("Trial-v0", make)
        return "Trial-v0"

    yield named
    gym.registry.pop("Trial-v0", None)


class Lane(gym.Env):
    """Action 0 gives up, and 1 goes on. The last cell tosses a coin, which P says is fair."""

    def __init__(self, length=1, heads=0.5, odd_start=0.0):
        self.length, self.heads, self.odd_start = length, heads, odd_start
        self.observation_space, self.action_space = spaces.Discrete(length + 1), spaces.Discrete(2)
        self.P = {s: {0: [(1, length, 0, True)], 1: [(1, s + 1, 0, False)]} for s in range(length + 1)}
        self.P[length - 1][1] = [(0.5, length, 1, True), (0.5, length, 0, True)]
        self.initial_state_distrib = [0.5, 0.5] + [0] * (length - 1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.s = (options or {}).get("at", int(self.np_random.random() < self.odd_start))
        return self.s, {}

    def step(self, action):
        tossing = action and self.s == self.length - 1
        self.s = self.s + 1 if action else self.length
        return self.s, int(tossing and self.np_random.random() < self.heads), self.s == self.length, False, {}


@pytest.mark.parametrize("options", [{"heads": 0.9}, {"heads": 0.56}, {"heads": 0.9, "length": 25}])
def test_a_table_with_the_wrong_chances_is_not_the_truth(register, options):
    world = load_world(register(Lane), options)
    assert not world.has_model
    assert f"disagrees with what step does in state {options.get('length', 1) - 1}, by action 1" in world.note


def test_a_true_table_is_trusted_and_so_are_true_starts(register):
    name = register(Lane)
    assert Lab(name, policy="optimal", gamma=1, options={"length": 25}).true_values[0] == 0.5
    assert load_world(name, {"length": 3, "odd_start": 0.5}).start[:2].tolist() == [0.5, 0.5]
    assert "where reset starts" in load_world(name, {"length": 3, "odd_start": 0.1}).note


@pytest.mark.parametrize("heads", [0.5, 0.9])
def test_reset_takes_options(register, heads):
    lab = Lab(register(Lane), "td0", options={"length": 4, "heads": heads, "reset.at": 2}).run(episodes=20)
    assert lab.learners[0].visits[:3].tolist() == [0, 0, 20]


def test_a_wrapper_may_offer_fewer_actions(register):
    def make():
        lake = gym.make("FrozenLake-v1", desc=["SG"], is_slippery=False)
        return gym.wrappers.TransformAction(lake, lambda action: action + 1, spaces.Discrete(2))

    lab = Lab(register(make), "mc:alpha=1", policy="1").run(episodes=1)
    assert (lab.world.actions, lab.learners[0].values[0]) == (("0", "1"), 1)


class Leaping(CliffWalkingEnv):
    def __init__(self):
        super().__init__()
        self.action_space = spaces.Discrete(5)
        for choices in self.P.values():
            choices[4] = [(1.0, 47, -5, True)]


def test_a_subclass_may_offer_more_actions(register):
    lab = Lab(register(Leaping), policy="optimal")
    assert (lab.world.actions[3:], lab.true_values[36]) == (("left", "4"), -5)


def test_a_time_limit_that_is_asked_for_is_kept():
    lab = Lab("FrozenLake-v1", "td0", policy="up", options={"max_episode_steps": "3"}).run(episodes=5)
    assert (lab.setup.max_steps, lab.steps) == (3, 15)
    lab.save("lab.toml")
    assert open_lab("lab.toml").setup.max_steps == 3
    assert Lab("FrozenLake-v1").setup.max_steps is None


def test_our_own_worlds_keep_their_aliases_and_noise():
    env, seen = gym.make("tdlab/Aliased-v0"), set()
    for seed in range(20):
        seen.add((env.reset(seed=seed)[0], env.step(2)[0], env.step(2)[0]))
    assert seen == {(0, 1, 2), (8, 9, 2)}
    assert load_world("tdlab/Aliased-v0").alias[10] == 2
    world = load_world("tdlab/MaxBias-v0")
    assert set(zip(world.reward, world.noise, strict=True)) == {(0, 0), (-0.1, 1)}


class Showing(gym.Env):
    """It shows one sample of its space, and pays 1."""

    def __init__(self, space, shown):
        self.observation_space, self.action_space, self.shown = space, spaces.Discrete(1), shown

    def reset(self, seed=None, options=None):
        return self.shown, {}

    def step(self, action):
        return self.shown, 1, True, False, {}


CELL = spaces.Box(0, 4, (2,), int)


@pytest.mark.parametrize(
    ("space", "shown", "name", "states"),
    [
        (
            spaces.Dict(agent=CELL, target=CELL),
            {"target": [3, 4], "agent": np.array([0, 1])},
            "(0,1,3,4)",
            625,
        ),
        (spaces.MultiBinary([2, 2]), np.eye(2, dtype=np.int8), "(1,0,0,1)", 16),
        (spaces.Box(0, 1, (9,), np.uint8), np.ones(9, np.uint8), "(1,1,1,1,1,1,1,1,1)", 512),
        (spaces.Box(-1, 1, (), int), np.array(-1), "-1", 3),
        (
            spaces.Tuple([spaces.Dict(a=spaces.Discrete(2, start=5)), spaces.Tuple([spaces.MultiBinary(2)])]),
            ({"a": 6}, ([0, 1],)),
            "(6,0,1)",
            8,
        ),
    ],
)
def test_finite_observations(register, space, shown, name, states):
    student = Student(register(lambda: Showing(space, shown)), "td0:alpha=1").press("space")
    lab = student.lab
    assert (lab.world.nonterminal.sum(), lab.learners[0].values[lab.world.index[name]]) == (states, 1)
    assert "@" in student.screen


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0.0, 1.0)), "Box space"),
        (spaces.Box(0, 255, (210, 160, 3), np.uint8), "over 1e15 states"),
    ],
)
def test_other_observations_are_refused(register, space, message):
    with pytest.raises(InputError, match=message):
        load_world(register(lambda: Showing(space, None)))


class Masked(gym.Env):
    """Two steps. In cell s, action s is forbidden, and action a costs a + 1."""

    def __init__(self, inside=False, table=False):
        self.inside, self.action_space, cells = inside, spaces.Discrete(3), spaces.Discrete(3)
        self.observation_space = spaces.Dict(at=cells, action_mask=spaces.MultiBinary(3)) if inside else cells
        if table:
            self.P = {s: {a: [(1, s + 1, -a - 1, s == 1)] for a in range(3)} for s in range(3)}

    def seen(self):
        mask = {"action_mask": (np.arange(3) != self.s).astype(np.int8)}
        return ({"at": self.s} | mask, {}) if self.inside else (self.s, mask)

    def reset(self, seed=None, options=None):
        self.s = 0
        return self.seen()

    def step(self, action):
        assert action != self.s, "a masked action was taken"
        self.s += 1
        observation, info = self.seen()
        return observation, -action - 1, self.s == 2, False, info


@pytest.mark.parametrize("method", [name for name, m in METHODS.items() if m.on_pairs and not m.needs_model])
def test_control_neither_takes_nor_trusts_a_masked_action(register, method):
    lab = Lab(register(Masked), f"{method}:epsilon=1,alpha=.2", gamma=1, init=5).run(episodes=300)
    best = -3 if "q" in method else -4  # the others value their own random moves
    assert lab.learners[0].values[:2] == approx([best, -1], abs=0.01 if "q" in method else 0.7)
    assert np.isnan(lab.learners[0].q[[0, 4]]).all()
    assert_same(lab.back(3), fresh(lab))


def test_an_actor_gives_a_masked_action_no_chance(register):
    learner = Lab(register(Masked), "actor-critic:beta=.5", gamma=1).run(episodes=300).learners[0]
    assert learner.behaviour[:6] == approx([0, 1, 0, 1, 0, 0], abs=0.02)


@pytest.mark.parametrize("options", [{}, {"inside": True}, {"table": True}])
def test_a_policy_picks_among_the_open_actions(register, options):
    lab = Lab(register(Masked), "mc:alpha=1/n", policy="0:epsilon=.5", gamma=1, options=options)
    assert lab.world.has_model == ("table" in options)
    with pytest.raises(InputError, match="Unknown action"):
        lab.drive("0")
    assert lab.run(episodes=2000).learners[0].values[:2] == approx([-2.5 - 1.5, -1.5], abs=0.08)


def test_taxis_mask_is_used_on_request():
    assert set(load_world("Taxi-v4").reward) == {-10, -1, 20}
    assert set(load_world("Taxi-v4", {"info.action_mask": "true"}).reward) == {-1, 20}


class OldReset(Lane):
    def reset(self):
        return 0


class BareReset(Lane):
    def reset(self, seed=None, options=None):
        return 0, 0


class OldStep(Lane):
    def step(self, action):
        return 0, 0, True, {}


@pytest.mark.parametrize("kind", [OldReset, BareReset, OldStep])
def test_the_old_gym_api_is_named(register, kind):
    with pytest.raises(InputError, match="old gym API"):
        load_world(register(kind))


def test_a_module_that_imports_gym_is_named(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("olden.py").write_text("import gym\n")
    with pytest.raises(InputError, match="old gym API: it imports gym"):
        load_world("olden:Olden-v0")


class Ring(gym.Env):
    """A walk round six cells. In cell s, action s mod 3 is forbidden, but `reset` may fail to say so."""

    observation_space, action_space = spaces.Discrete(6), spaces.Discrete(3)

    def __init__(self, masks_at_reset=True):
        self.masks_at_reset = masks_at_reset

    def info(self):
        return {"action_mask": np.arange(3) != self.s % 3}

    def reset(self, seed=None, options=None):
        self.s = 0
        return self.s, self.info() if self.masks_at_reset else {}

    def step(self, action):
        self.s = (self.s + 1) % 6
        return self.s, -action, self.s == 5 and action == 1, False, self.info()


@pytest.mark.parametrize("masks_at_reset", [True, False])
@pytest.mark.parametrize("method", ["q-learning", "expected-sarsa", "actor-critic", "td0"])
def test_a_rewound_lab_knows_only_the_masks_that_it_has_seen(register, method, masks_at_reset):
    name, options = register(Ring), {"masks_at_reset": masks_at_reset}
    for seed in range(4):
        new = Lab(name, method, options=options, seed=seed).step(2)
        rewound = Lab(name, method, options=options, seed=seed).step(100).go_to(2)
        assert_same(rewound, new)
        np.testing.assert_array_equal(rewound.learners[0].q, new.learners[0].q)
        masked = np.flatnonzero(np.isnan(rewound.learners[0].q)).tolist()
        assert masked == ([0, 4, 8] if masks_at_reset else [4, 8])


def test_a_driven_move_is_not_taken_where_it_is_masked(register):
    setup = Lab(register(Masked), "q-learning").setup.driven(0, 0)
    assert Lab(setup).step().learners[0].report.move.pair in (1, 2)
