"""Worlds whose states stand in a line say what each row and mark means, even on a small terminal."""

import re

import pytest
from student import Student

SIZES = [(80, 24), (100, 30)]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("world", ["corridor", "walk"])
def test_each_band_starts_with_its_methods_name(world, size):
    screen = Student(world, size=size).press("space").screen
    labels = re.findall(r"(?<!\S)\d [A-Z]\S+(?= *[┌│])|estimate V|so far|TD error δ|trace z", screen)
    assert labels == [
        *("1 MC", "estimate V", "so far"),
        *("2 TD(0)", "estimate V", "TD error δ"),
        *("3 TD(λ)", "estimate V", "trace z"),
    ]
    assert screen.count("RMS") == 3


@pytest.mark.parametrize("world", ["corridor", "walk", "walk19"])
def test_a_small_terminal_keeps_the_key_to_the_true_values(world):
    words = Student(world, size=(80, 24)).press("space").words
    assert "true value█" in words or "█ true value" in words


@pytest.mark.parametrize("world", ["corridor", "walk", "walk19", "walk1000", "doubling", "driving"])
def test_the_white_estimate_is_in_the_key(world):
    assert "▀▀ in target" in Student(world, size=(80, 24)).press("space").words


@pytest.mark.parametrize(
    ("policy", "words"), [("uniform", "at random"), ("right", "goes right"), ("left:epsilon=0.4", "left 80%")]
)
def test_the_margin_gives_the_policy_in_words(policy, words):
    assert Student("walk", policy=policy).screen.splitlines()[2].startswith(words)


@pytest.mark.parametrize("size", SIZES)
def test_each_curve_names_its_two_lines_and_keeps_a_margin(size):
    screen = Student("walk1000", size=size).screen
    assert screen.count("│ true value") == 3
    axis = next(line for line in screen.splitlines() if line.count("s1000") == 3)
    assert len(axis.rstrip()) < size[0]


def test_bars_without_numbers_have_a_scale():
    assert "Bars: -.9 to .9" in Student("walk19", size=(80, 24)).words


def test_numbers_that_round_to_nothing_say_so():
    screen = Student("walk19", size=(100, 30), steps=700).screen
    numbers = " ".join(re.findall(r"│(.*)", screen)).split()
    assert {"-.3", "≈0"} <= set(numbers)
    assert not {"-.0", ".00"} & set(numbers)


@pytest.mark.parametrize("size", SIZES)
def test_the_long_walk_explains_its_jumps(size):
    words = Student("walk1000", size=size).press("space").words
    assert "Each move jumps 1 to 100 states" in words
    assert re.search(r"from s\d+ now s\d+|now s\d+ from s\d+", words)
    assert "MC every-visit" in words
