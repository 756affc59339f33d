"""States that form a grid are drawn as a map, when an option or the environment says so."""

import gymnasium as gym
import pytest

import tdlab
from tdlab.envs.loading import load_world
from tdlab.errors import InputError

# Six numbered states, mentioned out of order. Entering the last pays 5.
TABLE = "state,action,next_state,probability,reward\n" + "".join(
    f"{state},go,{state + 1},1,{5 if state == 4 else 0}\n" for state in (3, 0, 4, 1, 2)
)


class SixStates(gym.Env):
    """A chain of six states, whose keyword arguments become its attributes."""

    def __init__(self, **attributes):
        vars(self).update(attributes)
        self.observation_space = gym.spaces.Discrete(6)
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return self.state, {}

    def step(self, action):
        self.state += 1
        return self.state, 1.0, self.state == 5, False, {}


@pytest.fixture
def six_states_id():
    gym.register("SixStates-v0", SixStates)
    yield "SixStates-v0"
    del gym.registry["SixStates-v0"]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "chain.csv"
    path.write_text(TABLE)
    return path


def map_of(world):
    """Return the rows of a world's map as text, with a dash for an empty square."""
    (page,) = world.layout.cells.tolist()
    return ["".join(world.states[cell] if cell >= 0 else "-" for cell in row) for row in page]


def test_a_table_fills_the_shape_in_the_order_of_its_numbers(table):
    world = load_world(table, {"shape": "2x3"})
    assert map_of(world) == ["012", "345"]
    assert world.layout.marks[world.index["5"]] == "+5"


def test_states_may_be_named_by_row_and_column(tmp_path):
    path = tmp_path / "pairs.csv"
    moves = ['"(1, 0)",go,"(1, 1)",1,1', '"(0, 1)",go,"(1, 0)",1,0', '"(0, 0)",go,"(0, 1)",1,0']
    path.write_text("\n".join(["state,action,next_state,probability,reward", *moves]))
    assert map_of(load_world(path, {"shape": "2x2"})) == ["(0, 0)(0, 1)", "(1, 0)(1, 1)"]


def test_the_shape_is_saved_with_a_lab(table, tmp_path):
    tdlab.Lab(table, options={"shape": "3x2"}).save(tmp_path / "lab.toml")
    table.unlink()
    assert map_of(tdlab.open_lab(tmp_path / "lab.toml").world) == ["01", "23", "45"]


@pytest.mark.parametrize(
    ("shape", "message"),
    [("2x2", "shape=2x2 has 4 squares, but chain has 6 states"), ("6", "shape must be ROWSxCOLUMNS")],
)
def test_a_wrong_shape_is_explained(table, shape, message):
    with pytest.raises(InputError, match=message):
        load_world(table, {"shape": shape})


@pytest.mark.parametrize("attributes", [{"shape": (2, 3)}, {"nrow": 2, "ncol": 3}, {"desc": ["S..", "..G"]}])
def test_an_environment_may_declare_its_shape(attributes):
    assert map_of(load_world(SixStates(**attributes))) == ["012", "345"]


def test_an_attribute_that_does_not_count_the_states_is_ignored():
    assert load_world(SixStates(shape=(84, 84), desc="A chain")).layout.is_list


@pytest.mark.parametrize("shape", ["3x2", "(3, 2)"])
def test_a_shape_goes_to_tdlab_or_to_the_environment_by_its_form(six_states_id, shape):
    world = load_world(six_states_id, {"shape": shape})
    assert map_of(world) == ["01", "23", "45"]
    assert ("shape" in world.description.arguments) == shape.startswith("(")


def test_a_recording_may_leave_squares_unvisited(tmp_path):
    path = tmp_path / "episodes.csv"
    path.write_text("state,reward,next_state,done\n0,0,1,0\n1,0,4,0\n4,1,5,1\n")
    assert map_of(tdlab.Lab(path, options={"shape": "2x3"}).world) == ["01-", "-4-"]
