"""Every world states its rules, with numbers that follow its options and its data."""

import pytest
from student import Student

from tdlab.envs.catalogue import WORLDS
from tdlab.envs.loading import load_world
from tdlab.envs.rules import rules_of


@pytest.mark.parametrize(
    ("name", "options", "in_sentences", "in_phrase"),
    [
        (
            "gridworld",
            {},
            ["20% of its moves slip", "costs .04", "+1 or -1"],
            "each move -.04, exits pay +1 or -1",
        ),
        (
            "gridworld",
            {"step": 2, "slip": 0.5, "pay": "exit"},
            ["50%", "pays +2", "one step after"],
            "each move +2",
        ),
        (
            "corridor",
            {"length": 4, "prize": -3, "step": -1, "slip": 0.25},
            ["4 squares", "costs 3", "25%"],
            "-3, each move -1",
        ),
        ("walk", {}, ["5 states", "left end, which pays 0", "right, which pays +1"], "left end pays 0"),
        ("walk", {"alias": "B+D"}, ["look alike"], "look alike"),
        ("walk19", {}, ["19 states", "left end, which pays -1"], "right end +1"),
        ("walk1000", {}, ["up to 100", "1,000 states"], "left end pays -1"),
        ("driving", {}, ["5 stages"], "minutes"),
        (
            "frozenlake",
            {},
            ["67% of its moves", "goal, which pays +1", "hole, which pays 0"],
            "slippery: goal +1",
        ),
        ("frozenlake8x8", {"slip": 0.1}, ["10% of its moves"], "goal +1"),
        (
            "FrozenLake-v1",
            {"is_slippery": False, "reward_schedule": (5, -2, -1)},
            ["lake. Each move pays -1"],
            "ice: move -1, goal +5, hole -2",
        ),
        ("room", {"size": 3, "step": -0.5}, ["3×3", "costs .5"], "each move -.5, reach the goal for +1"),
        ("corners", {"step": 0}, ["ends at an exit"], "every reward is 0"),
        ("jumps", {}, ["A to A' for +10", "B to B' for +5", "the edge costs 1", "never ends"], "A +10, B +5"),
        ("cliff", {}, ["costs 1;", "a fall costs 100"], "each move -1, a fall -100"),
        (
            "CliffWalking-v1",
            {},
            ["cliff. Each move costs 1;", "a fall costs 100"],
            "each move -1, a fall -100",
        ),
        ("windy", {}, ["Wind pushes it up"], "wind pushes up"),
        ("maze", {}, ["a maze", "pays +1"], "reach the goal for +1"),
        ("maxbias", {}, ["10 bets", "-.1 on average, give or take 1"], "-.1"),
        ("taxi", {}, ["+20", "Each step costs 1,", "dropoff costs 10"], "+20, each step -1"),
        ("blackjack", {}, ["a win pays +1, and a loss -1"], "win +1, lose -1"),
        ("oneloop", {}, ["wins +1", "10% of the time"], "wins +1"),
        ("doubling", {}, ["2w for B"], "every reward is 0"),
        ("baird", {}, ["6 states", "to s7", "8 weights"], "never ends"),
    ],
)
def test_the_numbers_are_those_of_the_world(name, options, in_sentences, in_phrase):
    rules = rules_of(load_world(name, options))
    for words in in_sentences:
        assert words in rules.sentences
    assert in_phrase in rules.phrases[0]


@pytest.mark.parametrize("name", WORLDS)
def test_the_rules_are_on_the_first_screen_and_then_in_the_header(name):
    student = Student(name)
    rules = rules_of(student.lab.world)
    assert rules.sentences in student.words
    assert "Press space to take a step, or H for a" in student.words
    header = student.press("space").screen.splitlines()[0]
    assert any(phrase in header for phrase in rules.phrases)
    assert "γ=" in header


def test_the_first_screen_says_what_the_methods_are_for():
    assert "estimates the total reward to come from each square" in Student("gridworld").words
    assert "learns which action is best in each square" in Student("cliff").words


def test_a_table_is_described_by_its_data_whatever_its_name(tmp_path):
    path = tmp_path / "taxi.csv"
    path.write_text("state,action,next_state,probability,reward\nA,wait,A,1,-1\nA,go,B,1,5\n")
    rules = rules_of(load_world(path))
    assert rules.sentences == (
        "The agent @ moves among 1 state, choosing wait or go. "
        "A step pays -1, and an episode's last pays +5. An episode ends at B."
    )


def test_a_recording_is_described_by_its_rewards(tmp_path):
    path = tmp_path / "episodes.csv"
    path.write_text("state,reward,next_state,done\nA,0,B,0\nB,3,C,1\nB,1,C,1\n")
    student = Student(path)
    assert "replays 2 recorded episodes, among 2 states" in student.words
    assert "the last step pays +3 or +1" in student.screen.splitlines()[0]
