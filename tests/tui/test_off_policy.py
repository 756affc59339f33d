"""The screen, with a behaviour policy and with features."""

import re

import numpy as np
import pytest
from student import Student

from tdlab.tui.drawing import styles as s


def test_the_triad_opens_on_four_panels_that_say_what_each_lacks():
    student = Student("doubling").press("space")
    assert "shares w bootstraps off-policy V(A) V(B)" in student.words
    causes = re.findall(r"(?:yes|no) (?:yes|no) (?:yes|no)", student.words)
    assert causes == ["yes yes yes", "no yes yes", "yes yes no", "yes no yes"]
    assert "In B stay leave" in student.words
    assert "policy to learn, π 90% 10%" in student.words
    assert "policy followed, b 10% 90%" in student.words
    assert "ratio ρ = π/b 9 .11" in student.words
    assert "1 TD(0) features with ρ yes yes yes 1.10 2.20" in student.words
    assert "Method 1 will diverge: w grows on average. Methods 2, 3 and 4 are stable." in student.words
    assert "With no ρ, 3 learns b's values, not π's. true value" in student.words
    assert student.screen.count("will diverge") == 1
    assert "will diverge" not in student.press("t").screen


def test_bairds_outlook_is_in_the_first_frame_however_slow_the_machine(monkeypatch):
    monkeypatch.setattr("tdlab.tui.session.session.HURRIED_SLICE", 0)
    assert "will diverge: w grows on average" in Student("baird", size=(100, 30), steps=60).words


def test_a_band_with_no_ratio_says_whose_values_it_learns():
    student = Student("baird", "td0:features=own,ratio=off", size=(100, 30))
    assert "With no ρ, it learns b's values, not π's." in student.words


def test_the_ratio_is_on_the_tape_and_in_the_sums_and_a_zero_cuts_the_credit():
    student = Student("walk", ["td0", "tdlambda", "mc"], policy="right", gamma=0.9, size=(100, 36))
    student.press("O").choose("uniform").press("right")
    assert "C → ρ=2 R=0" in student.words
    assert "old + α × ρ × δ" in student.words
    student.press("left")
    assert "D ← ρ=0" in student.words
    assert "/ cut by ρ=0" in student.words
    assert re.search(r"TD\(λ\) +/ +/ +╯ +skips a move π never makes \(ρ=0\)", student.screen)
    assert not student.lab.learners[1].traces.any()
    assert student.press("s").fill({"0 ratio": "off"}).lab.learners[0].corrects is False
    assert "never takes 'right'" in student.press("O").choose("left").notice


def test_a_thousand_states_are_a_curve_on_which_one_update_moves_a_hundred():
    student = Student("walk1000", size=(120, 36), steps=3000).press("space")
    assert "raises 100 states via 1 weight" in student.words
    assert re.search(r"fixed (point|pt) \.133 +(at best|best possible) \.0541", student.screen)
    canvas = student.canvas
    marks = (canvas.glyphs == ord(s.UPDATED)).sum(axis=0)
    assert marks[:40].sum() == 0  # The table's estimate went from 0 to 0.
    assert 3 <= marks[40:80].sum() <= 7
    while not np.nansum(student.lab.learners[0].explain().change):
        student.press("space")
    assert (student.canvas.glyphs[:-10, :40] == ord(s.UPDATED)).sum() == 1
    assert "RMS error by visits" in student.press("s").fill({"weighting": "visits"}).screen


def test_features_are_picked_for_a_panel_and_kept_when_its_method_changes():
    student = (
        Student("gridworld", ["td0", "td0"], size=(120, 36), steps=200).press("2 ~").choose("groups,count=2")
    )
    assert "4 weights" in student.screen
    assert "a table: 9 estimates" in student.screen
    assert "the best fit" in student.press("v v v").screen
    assert "the fixed point" in student.press("v").screen
    assert str(student.press("m").choose("tdc").lab.now.specs[1]) == "tdc:features=groups,count=2"
    assert "from another state" in student.press("i").screen
    assert "cannot use features" in Student("cliff").press("1 ~").notice


def test_targets_show_what_the_correction_costs():
    words = Student("oneloop", size=(100, 30)).press("T").words
    assert "variance on-policy" in words
    assert re.search(r"MC 1\.00 0 infinite infinite 0 ", words)


@pytest.mark.parametrize("world", ["baird", "walk1000"])
def test_the_forward_view_says_that_it_is_for_tables(world):
    assert "this panel has features" in Student(world, steps=5).press("2 F").words


def test_a_question_gives_the_ratio_and_the_features():
    student = Student("doubling", "td0", steps=1).press("h space")
    assert re.search(r"ρ = (9|\.1111), x·x = 4", student.words)


def test_tdc_is_asked_for_and_worked_up_to_the_number_in_its_panel():
    student = Student("baird", "tdc:alpha=0.005", steps=52, size=(120, 30)).press("h space")
    assert "What is V(s3) now" in student.words
    assert "ργ x·u" in student.words
    assert "Right: it is 3.682" in student.press("3 . 6 8 2 enter").words
    learner = student.lab.learners[0]
    assert learner.explain().workings[0].equations[-1].result.number == pytest.approx(learner.values[2])


def test_a_learner_that_has_diverged_is_not_said_to_settle():
    words = Student("baird", "tdc:alpha=0.1", steps=1500, size=(120, 30)).words
    assert "diverged" in words
    assert "fixed p" not in words


def test_another_method_keeps_the_ratio_off():
    student = Student("doubling").press("m").choose("2").choose("nstep")
    assert student.lab.now.specs[2].ratio == "off"


def test_only_a_states_own_returns_are_listed():
    assert "0 ?" not in Student("doubling", "mc", steps=2).press("i").words


def test_a_return_with_no_weight_counts_as_zero_unless_sampling_is_weighted():
    words = Student("oneloop", size=(80, 24), steps=30).press("space").words
    assert "/ W (product of ρ) is 0" in words
    assert "MC ordinary / return counts as 0 for 1 visit" in words
    assert "MC weighted / changes nothing: not π's path" in words


def test_a_method_that_is_stable_with_all_three_causes_says_why():
    assert Student("baird", size=(80, 24)).words.count("is stable: a gradient term corrects it") == 1
