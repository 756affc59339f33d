"""Valid files that could easily be taken for a mistake, or for another form, are read correctly."""

from pathlib import Path

import pytest
from helpers import assert_same
from pytest import approx

from tdlab import InputError, Lab, open_lab


def open_text(text, *methods, **settings):
    """Save the text as a file, and open a lab that has that file as its world."""
    Path("given.txt").write_text(text)
    return Lab("given.txt", methods, **settings)


@pytest.mark.parametrize(
    ("text", "value"), [(" -30\n   S\n   7\n", 7), ("10\nS\n.\n+20\n", 18), ("-1\nS\n0.5", 0.5)]
)
def test_a_map_may_be_one_column(text, value):
    assert open_text(text, policy="optimal").true_values[1] == approx(value)


def test_a_ragged_map_is_not_taken_for_a_column():
    with pytest.raises(InputError, match="Line 2: this row has 2 cells"):
        open_text("SFF\nFH\nFFG\n")


ROOM = "[[-0.1, -0.1, +3],\n [S, None, -3]]"
LIVING_REWARD = {"policy": "optimal", "legend": "-0.1=floor", "options": {"step": -0.1}}


@pytest.mark.parametrize(
    "arguments",
    [f"{ROOM}, terminals=[(2, 1), (2, 0)]", f"{ROOM}, [(0, 2), (1, 2)]", f"terminals=[(2, 0)], grid={ROOM}"],
)
def test_a_list_of_terminal_coordinates_in_a_call_is_not_a_second_map(arguments):
    lab = open_text(f"room = Grid({arguments})", **LIVING_REWARD)
    assert lab.true_values[3] == approx(open_text(ROOM, **LIVING_REWARD).true_values[3])
    assert lab.true_values[3] > 2


@pytest.mark.parametrize(
    ("argument", "message"),
    [("walls=[(0, 1), (1, 0)]", "cells that the map does not mark"), (ROOM, "second map")],
)
def test_an_argument_that_would_change_the_world_is_refused_and_not_ignored(argument, message):
    with pytest.raises(InputError, match=message):
        open_text(f"room = Grid({ROOM}, {argument})", **LIVING_REWARD)


TABLE_AS_LIST = [
    {0: [(0.5, 0, 2, False), (0.5, 1, 0, False)], 1: [(1.0, 1, 0, False)]},
    {0: [(1.0, 1, 8, True)]},
]


@pytest.mark.parametrize(
    "text",
    [
        f"{TABLE_AS_LIST}",
        f"P = {TABLE_AS_LIST}",
        f"mdp = {TABLE_AS_LIST}",
        f"mdp = {dict(enumerate(TABLE_AS_LIST))}",
    ],
)
def test_gymnasiums_table_may_be_a_list_and_have_any_name(text):
    assert open_text(text, policy="optimal", gamma=0.25).true_values[0] == approx(16 / 7)


def test_gymnasiums_table_may_be_a_list_in_python():
    assert Lab(TABLE_AS_LIST, policy="optimal", gamma=0.25).true_values[0] == approx(16 / 7)


@pytest.mark.parametrize(
    "outcomes", ["(1.0000000000000002, 1, 1, False)", f"(1, 1, 1, False), ({1 - 0.9 - 0.1}, 0, 0, False)"]
)
def test_a_probability_may_have_a_rounding_error(outcomes):
    text = "{0: {0: [" + outcomes + "]}, 1: {0: [(0.5, -1, 6, True), (0.5, -1, 0, True)]}}"
    assert open_text(text).true_values[0] == approx(4)


def test_a_probability_well_over_1_is_refused():
    with pytest.raises(InputError, match=r"from 0 to 1, not 1\.1"):
        open_text("{0: {0: [(1.1, 1, 1, True)]}}")


UNFINISHED_EPISODE = "A, left, B, -2\nB, right, C, -2\n"


@pytest.mark.parametrize(
    ("method", "init", "expected_values"),
    [("td0", "C=8", [-1, 3, 8]), ("td0", {"c": 8}, [-1, 3, 8]), ("q-learning", "C:left=8", [0, 3, 8])],
)
def test_a_final_state_with_an_initial_estimate_is_not_terminal(method, init, expected_values):
    lab = open_text(UNFINISHED_EPISODE, method, alpha=0.5, gamma=1, init=init).run(episodes=1)
    assert lab.learners[0].values[:3].tolist() == expected_values
    lab.save("lab.toml")
    assert_same(open_lab("lab.toml"), lab)


def test_a_final_state_whose_initial_estimate_is_0_is_still_terminal():
    lab = open_text(UNFINISHED_EPISODE, "mc", alpha=1, gamma=1, init="C=0").run(episodes=1)
    assert lab.learners[0].values[:2].tolist() == [-4, -2]


def test_a_state_that_the_file_calls_terminal_cannot_have_an_initial_estimate():
    with pytest.raises(InputError, match="'C' is a wall or an end"):
        open_text("state,reward,next_state,terminated\nA,1,C,true\n", init="C=8")


def test_episodes_with_no_world_say_which_actions_are_assumed():
    assert open_text(UNFINISHED_EPISODE).setup.note.endswith("just these actions: left, right.")
    assert open_text("A, 0, B, 1\nB, 1\n").setup.note.endswith("one action.")
    Path("walk.txt").write_text("C, right, D, 0\nD, left, C, 0\n")
    assert "assumed" not in Lab("walk", episodes_file="walk.txt").setup.note
