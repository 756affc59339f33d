"""Only a value that is known is ever printed as the truth."""

import csv
from pathlib import Path

import numpy as np
from pytest import approx
from student import Student

from tdlab import Lab


def test_control_has_no_true_values_without_a_table(tdlab):
    Path("log.txt").write_text("state,action,reward,next_state,done\nA,left,1,B,0\nB,right,2,C,1\n")
    for world in ("--from log.txt", "Blackjack-v1 --episodes 3"):
        rows = list(csv.DictReader(tdlab(f"run {world} -m q-learning -m td0 --csv").splitlines()))
        assert {row["true_value"] for row in rows} == {""}


def test_driving_home_is_a_single_trip_and_has_no_true_values(tdlab):
    result = tdlab("run driving --episodes 1 --json")
    assert set(result["true_values"].values()) == {None}
    assert [learner["rms"] for learner in result["learners"]] == [None, None]
    assert result["learners"][0]["values"]["office"] == 43
    assert "this is one trip" in Student("driving").press("e").words
    assert "not known" in tdlab("run driving --init true --steps 1", status=2)


def test_a_smaller_alpha_is_advised_only_where_it_would_stop_divergence():
    for method in ("dp:alpha=1", "td0:alpha=0.1"):
        screen_text = Student("baird", method, steps=3000, size=(120, 36)).words
        assert "diverged" in screen_text
        assert "lower α" not in screen_text
    screen_text = Student("walk19", "td0:features=fourier,alpha=1", steps=3000, size=(120, 36)).words
    assert "lower α" in screen_text


def test_a_fixed_point_keeps_the_part_of_the_first_weights_that_never_changes():
    """Baird's features cannot see the direction (1, 1, 1, 1, 1, 1, 4, -2), and w₀ has 44/26 of it."""
    expected = 44 / 26 * np.array([1, 1, 1, 1, 1, 1, 4, -2])
    (learner,) = Lab("baird", "td0:ratio=off,alpha=0.05", gamma=0.5).step(5000).learners
    assert learner.weights == approx(expected)
    assert learner.fixed_point.weights == approx(expected)
    assert learner.best_fit.weights == approx(expected)
