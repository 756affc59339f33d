"""Worlds whose states stand in a line say what each row and mark means, even on a small terminal."""

import re

import pytest
from student import Student

SIZES = [(80, 24), (100, 30)]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("world", ["corridor", "walk"])
def test_each_band_starts_with_its_methods_name(world, size):
    screen = Student(world, size=size).press("space").screen
    labels = re.findall(r"\d \S+(?= *┌)|estimate V|so far|TD error δ|trace z", screen)
    assert labels == [
        *("1 MC", "estimate V", "so far"),
        *("2 TD(0)", "estimate V", "TD error δ"),
        *("3 TD(λ)", "estimate V", "trace z"),
    ]
    assert screen.count("RMS") == 3


@pytest.mark.parametrize("world", ["corridor", "walk", "walk19", "walk1000"])
def test_a_small_terminal_keeps_the_key_to_the_true_values(world):
    assert re.search(r"updated \S+ true value", Student(world, size=(80, 24)).press("space").words)


def test_bars_without_numbers_have_a_scale():
    assert "The bars run from -.9 to .9." in Student("walk19", size=(80, 24)).words


def test_numbers_that_round_to_nothing_are_left_out():
    screen = Student("walk19", size=(100, 30), steps=700).screen
    numbers = " ".join(re.findall(r"│(.*)", screen)).split()
    assert "-.3" in numbers
    assert not {"-.0", ".00"} & set(numbers)


@pytest.mark.parametrize("size", SIZES)
def test_the_long_walk_explains_its_jumps(size):
    words = Student("walk1000", size=size).press("space").words
    assert "Each move jumps 1 to 100 states" in words
    assert re.search(r"from s\d+ now s\d+|now s\d+ from s\d+", words)
    assert "MC every-visit" in words
