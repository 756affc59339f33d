"""Reading users' Gymnasium environments: their tables, observation spaces, action masks and API."""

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
    """Provide a function that registers an environment for one test, and returns its id."""

    def register_entry_point(entry_point):
        gym.register("Trial-v0", entry_point)
        return "Trial-v0"

    yield register_entry_point
    gym.registry.pop("Trial-v0", None)


GIVE_UP = 0
GO_ON = 1


class Lane(gym.Env):
    """A row of cells in which the agent gives up or goes on. The last move pays 1 on a coin toss.

    The table says that the coin is fair, and that cells 0 and 1 start equally often.
    The real probabilities are `heads` and `start_in_1`.
    """

    def __init__(self, length=1, heads=0.5, start_in_1=0.0):
        self.end = length
        self.heads = heads
        self.start_in_1 = start_in_1
        self.observation_space = spaces.Discrete(length + 1)
        self.action_space = spaces.Discrete(2)
        self.P = {
            cell: {GIVE_UP: [(1, self.end, 0, True)], GO_ON: [(1, cell + 1, 0, False)]}
            for cell in range(length + 1)
        }
        self.P[length - 1][GO_ON] = [(0.5, self.end, 1, True), (0.5, self.end, 0, True)]
        self.initial_state_distrib = [0.5, 0.5] + [0] * (length - 1)

    def reset(self, seed=None, options=None):
        """Start in the cell that the option `at` names, or else in cell 0 or 1 at random."""
        super().reset(seed=seed)
        random_start = int(self.np_random.random() < self.start_in_1)
        self.cell = (options or {}).get("at", random_start)
        return self.cell, {}

    def step(self, action):
        reward = 0
        if action == GO_ON and self.cell == self.end - 1:
            reward = int(self.np_random.random() < self.heads)
        self.cell = self.cell + 1 if action == GO_ON else self.end
        return self.cell, reward, self.cell == self.end, False, {}


@pytest.mark.parametrize(("length", "heads"), [(1, 0.9), (1, 0.56), (25, 0.9)])
def test_a_table_with_wrong_probabilities_is_not_used(register, length, heads):
    world = load_world(register(Lane), {"length": length, "heads": heads})
    assert not world.has_model
    assert f"disagrees with what step does in state {length - 1}, by action 1" in world.note


def test_a_table_is_used_if_its_transitions_and_starts_are_right(register):
    name = register(Lane)
    lab = Lab(name, policy="optimal", gamma=1, options={"length": 25})
    assert lab.true_values[0] == 0.5

    right_starts = load_world(name, {"length": 3, "start_in_1": 0.5})
    assert right_starts.start[:2].tolist() == [0.5, 0.5]
    wrong_starts = load_world(name, {"length": 3, "start_in_1": 0.1})
    assert "where reset starts" in wrong_starts.note


@pytest.mark.parametrize("heads", [0.5, 0.9], ids=["with a model", "live"])
def test_options_are_passed_to_reset(register, heads):
    options = {"length": 4, "heads": heads, "reset.at": 2}
    lab = Lab(register(Lane), "td0", options=options).run(episodes=20)
    assert lab.learners[0].visits[:3].tolist() == [0, 0, 20]


def test_a_wrapper_may_offer_fewer_actions(register):
    def make_lake_with_only_down_and_right():
        lake = gym.make("FrozenLake-v1", desc=["SG"], is_slippery=False)
        return gym.wrappers.TransformAction(lake, lambda action: action + 1, spaces.Discrete(2))

    lab = Lab(register(make_lake_with_only_down_and_right), "mc:alpha=1", policy="1").run(episodes=1)
    assert lab.world.actions == ("0", "1")
    assert lab.learners[0].values[0] == 1


CLIFF_START = 36
CLIFF_GOAL = 47


class CliffWithLeap(CliffWalkingEnv):
    """The cliff walk with a fifth action, which leaps to the goal for a reward of -5."""

    def __init__(self):
        super().__init__()
        self.action_space = spaces.Discrete(5)
        for outcomes_by_action in self.P.values():
            outcomes_by_action[4] = [(1.0, CLIFF_GOAL, -5, True)]


def test_a_subclass_may_offer_more_actions(register):
    lab = Lab(register(CliffWithLeap), policy="optimal")
    assert lab.world.actions[3:] == ("left", "4")
    assert lab.true_values[CLIFF_START] == -5


def test_a_time_limit_applies_only_if_the_user_asks_for_it():
    lab = Lab("FrozenLake-v1", "td0", policy="up", options={"max_episode_steps": "3"}).run(episodes=5)
    assert lab.setup.max_steps == 3
    assert lab.steps == 15
    lab.save("lab.toml")
    assert open_lab("lab.toml").setup.max_steps == 3
    assert Lab("FrozenLake-v1").setup.max_steps is None


def test_a_built_in_world_keeps_its_aliases_through_gymnasium():
    right = 2
    env = gym.make("tdlab/Aliased-v0")
    observation_sequences = set()
    for seed in range(20):
        first, _ = env.reset(seed=seed)
        second, *_ = env.step(right)
        third, *_ = env.step(right)
        observation_sequences.add((first, second, third))
    assert observation_sequences == {(0, 1, 2), (8, 9, 2)}
    assert load_world("tdlab/Aliased-v0").alias[10] == 2


def test_a_built_in_world_keeps_its_noisy_rewards_through_gymnasium():
    world = load_world("tdlab/MaxBias-v0")
    assert set(zip(world.reward, world.noise, strict=True)) == {(0, 0), (-0.1, 1)}


class FixedObservation(gym.Env):
    """An environment that always gives one observation. An episode is one step, which pays 1."""

    def __init__(self, space, observation):
        self.observation_space = space
        self.action_space = spaces.Discrete(1)
        self.observation = observation

    def reset(self, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        return self.observation, 1, True, False, {}


POSITION = spaces.Box(0, 4, (2,), int)


@pytest.mark.parametrize(
    ("space", "observation", "state_name", "state_count"),
    [
        (
            spaces.Dict(agent=POSITION, target=POSITION),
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
def test_any_finite_observation_space_can_be_learned_and_drawn(
    register, space, observation, state_name, state_count
):
    name = register(lambda: FixedObservation(space, observation))
    student = Student(name, "td0:alpha=1").press("space")
    world = student.lab.world
    assert world.nonterminal.sum() == state_count
    assert student.lab.learners[0].values[world.index[state_name]] == 1
    assert "@" in student.screen  # This is the agent.


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0.0, 1.0)), "Box space"),
        (spaces.Box(0, 255, (210, 160, 3), np.uint8), "over 1e15 states"),
    ],
)
def test_a_continuous_or_huge_observation_space_is_refused(register, space, message):
    with pytest.raises(InputError, match=message):
        load_world(register(lambda: FixedObservation(space, None)))


class Masked(gym.Env):
    """An episode goes through cells 0, 1 and 2. In cell s, action s is masked, and action a costs a + 1."""

    def __init__(self, mask_in_observation=False, has_table=False):
        self.mask_in_observation = mask_in_observation
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Discrete(3)
        if mask_in_observation:
            self.observation_space = spaces.Dict(at=spaces.Discrete(3), action_mask=spaces.MultiBinary(3))
        if has_table:
            self.P = {
                cell: {action: [(1, cell + 1, -action - 1, cell == 1)] for action in range(3)}
                for cell in range(3)
            }

    def observe(self):
        """Return the observation and the info, one of which holds the action mask."""
        mask = (np.arange(3) != self.cell).astype(np.int8)
        if self.mask_in_observation:
            return {"at": self.cell, "action_mask": mask}, {}
        return self.cell, {"action_mask": mask}

    def reset(self, seed=None, options=None):
        self.cell = 0
        return self.observe()

    def step(self, action):
        assert action != self.cell, "a masked action was taken"
        self.cell += 1
        observation, info = self.observe()
        return observation, -action - 1, self.cell == 2, False, info


MODEL_FREE_CONTROL_METHODS = [
    name
    for name, method in METHODS.items()
    if method.estimates.are_per_action and not method.schedule.uses_model
]


@pytest.mark.parametrize("method", MODEL_FREE_CONTROL_METHODS)
def test_control_neither_takes_nor_bootstraps_from_a_masked_action(register, method):
    lab = Lab(register(Masked), f"{method}:epsilon=1,alpha=.2", gamma=1, init=5).run(episodes=300)
    learner = lab.learners[0]
    learns_greedy_policy = not METHODS[method].purpose.learns_exploring_policy
    if learns_greedy_policy:
        assert learner.values[:2] == approx([-3, -1], abs=0.01)
    else:  # The other methods value their own random moves.
        assert learner.values[:2] == approx([-4, -1], abs=0.7)
    masked_pairs = [0, 4]
    assert np.isnan(learner.q[masked_pairs]).all()
    assert_same(lab.back(3), fresh(lab))


def test_an_actor_gives_a_masked_action_no_probability(register):
    lab = Lab(register(Masked), "actor-critic:beta=.5", gamma=1).run(episodes=300)
    assert lab.learners[0].behaviour[:6] == approx([0, 1, 0, 1, 0, 0], abs=0.02)


@pytest.mark.parametrize("options", [{}, {"mask_in_observation": True}, {"has_table": True}])
def test_a_policy_picks_only_among_the_available_actions(register, options):
    lab = Lab(register(Masked), "mc:alpha=1/n", policy="0:epsilon=.5", gamma=1, options=options)
    assert lab.world.has_model == ("has_table" in options)
    with pytest.raises(InputError, match="Unknown action"):
        lab.drive("0")
    lab.run(episodes=2000)
    # The mean cost of a step is 2.5 from cell 0, and 1.5 from cell 1.
    assert lab.learners[0].values[:2] == approx([-2.5 - 1.5, -1.5], abs=0.08)


def test_taxi_uses_its_mask_only_on_request():
    assert set(load_world("Taxi-v4").reward) == {-10, -1, 20}
    assert set(load_world("Taxi-v4", {"info.action_mask": "true"}).reward) == {-1, 20}


class ResetTakesNoSeed(Lane):
    def reset(self):
        return 0


class ResetReturnsNoInfo(Lane):
    def reset(self, seed=None, options=None):
        return 0, 0


class StepReturnsFourValues(Lane):
    def step(self, action):
        return 0, 0, True, {}


@pytest.mark.parametrize("env_class", [ResetTakesNoSeed, ResetReturnsNoInfo, StepReturnsFourValues])
def test_an_environment_for_the_old_gym_api_is_refused_as_such(register, env_class):
    with pytest.raises(InputError, match="old gym API"):
        load_world(register(env_class))


def test_a_module_that_imports_gym_is_refused_as_using_the_old_api(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("legacy.py").write_text("import gym\n")
    with pytest.raises(InputError, match="old gym API: it imports gym"):
        load_world("legacy:Legacy-v0")


class Ring(gym.Env):
    """A walk round six cells. In cell s, action s mod 3 is masked, but `reset` may fail to say so."""

    observation_space = spaces.Discrete(6)
    action_space = spaces.Discrete(3)

    def __init__(self, masks_at_reset=True):
        self.masks_at_reset = masks_at_reset

    def info_with_mask(self):
        return {"action_mask": np.arange(3) != self.cell % 3}

    def reset(self, seed=None, options=None):
        self.cell = 0
        info = self.info_with_mask() if self.masks_at_reset else {}
        return self.cell, info

    def step(self, action):
        self.cell = (self.cell + 1) % 6
        terminated = self.cell == 5 and action == 1
        return self.cell, -action, terminated, False, self.info_with_mask()


@pytest.mark.parametrize(("masks_at_reset", "expected_masked_pairs"), [(True, [0, 4, 8]), (False, [4, 8])])
@pytest.mark.parametrize("method", ["q-learning", "expected-sarsa", "actor-critic", "td0"])
def test_a_rewound_lab_knows_only_the_masks_that_it_had_seen_by_then(
    register, method, masks_at_reset, expected_masked_pairs
):
    name = register(Ring)
    options = {"masks_at_reset": masks_at_reset}
    for seed in range(4):
        direct = Lab(name, method, options=options, seed=seed).step(2)
        rewound = Lab(name, method, options=options, seed=seed).step(100).go_to(2)
        assert_same(rewound, direct)
        np.testing.assert_array_equal(rewound.learners[0].q, direct.learners[0].q)
        masked_pairs = np.flatnonzero(np.isnan(rewound.learners[0].q)).tolist()
        assert masked_pairs == expected_masked_pairs


def test_a_driven_move_is_not_taken_where_it_is_masked(register):
    setup = Lab(register(Masked), "q-learning").setup.driven(0, 0)
    lab = Lab(setup).step()
    assert lab.learners[0].report.move.pair in (1, 2)
