"""A map can be read alone: it names what the text names, and has a key for its colours."""

import re

import pytest
from student import Student

from tdlab.tui.drawing.tile_numbers import without_false_zero

SMALL = (80, 24)


def maps_of(student):
    """Return the part of the screen between the header and the explanation of the step."""
    return re.split(r"(?m)^─ ", student.screen)[0].split("\n", 1)[1]


@pytest.mark.parametrize("world", ["cliff", "windy", "maze"])
def test_a_control_map_names_the_squares_of_the_last_move(world):
    student = Student(world, size=SMALL, steps=20)
    for _ in range(8):
        maps = maps_of(student.press("space"))
        for learner in student.lab.learners:
            for state in (learner.departed, learner.position):
                if student.lab.world.layout.marks.get(state) is None:
                    assert re.search(rf"[s@←↓→↑]{state}(?!\d)", maps)
    assert "last move" in maps


def test_a_route_ends_in_an_arrowhead():
    maps = maps_of(Student("cliff", "value-iteration", size=SMALL, steps=20))
    assert maps.count("▼") == 1


def test_taxi_shows_its_passenger_destination_and_walls():
    maps = maps_of(Student("taxi", size=SMALL))
    stop, destination = re.search("passenger at (.), going to (.)", maps).groups()
    tiles = maps.split("\n", 2)[2]
    assert f"◆ at {stop}" in tiles
    assert f"to {destination}" in tiles
    assert "█ wall" in tiles


def test_taxi_has_a_key_to_its_stops_and_route_and_no_wall_hides_a_stop():
    student = Student("taxi", "q-learning", size=SMALL)
    assert "B G R Y stops" in student.words
    assert "━ best route" in student.words
    for seed in range(8):
        maps = maps_of(Student("taxi", size=SMALL, seed=seed))
        for stop in re.findall("passenger at (.)", maps):
            assert f"◆ at {stop}" in maps


@pytest.mark.parametrize("world", ["cliff", "windy"])
def test_a_goal_that_is_only_a_letter_has_a_key(world):
    words = Student(world, size=SMALL, steps=20).words
    assert "G goal" in words
    assert "not learned" in words


def test_look_alike_squares_are_named():
    assert "s2, s10 look alike" in Student("aliased", size=SMALL, steps=3).words


def test_the_words_call_a_lettered_square_what_the_map_does():
    assert "from B' (s13) to s14" in Student("jumps", size=SMALL, steps=207).words


def test_a_tiny_error_is_not_written_as_a_row_of_zeros():
    assert "TD error δ ≈0" in Student("room", size=(100, 30), steps=1511).words


def test_a_heat_map_with_no_row_for_a_key_has_its_scale_in_a_caption():
    student = Student("room", size=SMALL, steps=5)
    assert re.search(r"true\D* 0 ▆+ \S+ +estimate V", student.screen)
    assert "▆" not in maps_of(student.press("t"))


def test_empty_maps_say_why_until_the_goal_is_reached():
    student = Student("room", size=SMALL, steps=3)
    assert maps_of(student).count("reached yet") == 3
    assert "reached yet" not in student.press("e").screen
    assert "reached yet" not in Student("cliff", size=SMALL, steps=3).screen


def test_the_first_screen_keeps_names_apart_from_arrows_and_says_that_moves_slip():
    lines = Student("gridworld", size=SMALL, steps=98).screen.splitlines()
    assert "slippery" in lines[0]
    assert lines[7][:19].split() == ["s8", "s9", "s10", "s11"]
    assert lines[8][:19].split() == ["S", "↑", "←", "←", "←"]


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [("-.00", -0.002, "  ≈0"), (" .00", 0.002, ".002"), (" .0", 0.029, ".03"), ("1.00", 1.0, "1.00")],
)
def test_a_small_value_does_not_read_as_zero(text, value, expected):
    assert without_false_zero(text, value) == expected


def test_jumps_has_numbers_and_a_line_for_each_jump():
    maps = maps_of(Student("jumps", size=SMALL, steps=3))
    assert "3.3 8.8 4.4 5.3 1.5" in maps
    assert maps.count("┐") == maps.count("▼") == 2


@pytest.mark.parametrize("size", [SMALL, (100, 30)])
def test_blackjack_shows_the_truth_the_policy_and_this_steps_signals(size):
    student = Student("blackjack", size=size, steps=3).press("e")
    reward = student.lab.learners[0].explain().visits[-1].reward
    maps = maps_of(student)
    assert all(words in maps for words in ("True values", "stick", "hit", f"G = {reward:g}", "δ = "))
    assert "True values" not in student.press("t").screen


def test_the_white_bar_under_an_estimate_has_a_key():
    assert "in target" in Student("gridworld", size=SMALL, steps=98).screen
    assert "in target" not in Student("gridworld", "mc", size=SMALL, steps=98).screen
