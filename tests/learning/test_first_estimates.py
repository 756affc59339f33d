"""The `init` setting gives initial estimates by state or by pair, wherever a lab can be set up."""

from pathlib import Path

import pytest
from pytest import approx
from student import Student

from tdlab import InputError, Lab, compare, open_lab
from tdlab.experiments.figures import find_figure
from tdlab.lab.saving import command_line
from tdlab.lessons.script import load_lesson


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        ("A=1,B=4", [1, 4, 0.5, 0.5, 0.5]),
        ("a = 1, 2, V(B)=-1/2, (right)=0", [1, -0.5, 2, 2, 2]),
        ({"A": 1, "*": 0}, [1, 0, 0, 0, 0]),
        ("C=9,true", [1 / 6, 2 / 6, 9, 4 / 6, 5 / 6]),
        ("0,25", [0.25] * 5),
        ("5,A=0", [0, 5, 5, 5, 5]),
        ("A=0,0.5", [0, 0.5, 0.5, 0.5, 0.5]),
    ],
)
def test_init_sets_named_states_and_the_rest_and_survives_saving(init, expected):
    lab = Lab("walk", ["td0", "dp"], init=init)
    lab.save("lab.toml")
    reopened = open_lab("lab.toml")
    for learner in (*lab.learners, *reopened.learners):
        assert learner.values[1:6] == approx(expected)


@pytest.mark.parametrize("init", ["A:left=2,A=1,0", {"A": 1, "A:left": 2, "*": 0}, "Q(A,left)=2,A=1,0"])
def test_a_value_for_one_action_overrides_its_states_in_q_only(init):
    td, sarsa, double_q = Lab("walk", ["td0", "sarsa", "double-q"], init=init).learners
    assert td.values[1] == 1
    assert sarsa.q[:3].tolist() == [2, 1, 0]
    assert double_q.q[:3].tolist() == [2, 1, 0]


def test_init_and_a_written_episode_reproduce_a_hand_calculation():
    Path("hw.txt").write_text("A, 2, B, 0")
    lab = Lab("hw.txt", "td0:alpha=0.5", init="A=1,B=4", gamma=0.5).step(2)
    assert lab.learners[0].values[:2].tolist() == [1 + 0.5 * (2 + 0.5 * 4 - 1), 2]


def test_init_names_a_cell_by_its_position_or_its_label():
    learner = Lab("gridworld", init="(2,0)=3,s9=1").learners[0]
    assert learner.values[8:11].tolist() == [3, 1, 0]


def test_init_for_one_state_also_sets_a_state_that_looks_alike():
    assert Lab("aliased", init="10=3").learners[0].values[2] == 3


def test_init_applies_to_comparisons():
    comparison = compare("walk", "td0:alpha=0", init={"C": 7}, runs=2, episodes=1)
    assert comparison.results[0].mean == 7


def test_a_world_file_can_give_init():
    Path("mine.toml").write_text(
        'init = { 0 = { right = 2 }, 1 = "1/2" }\nmethods = ["sarsa"]\nmap = "S . G"'
    )
    assert Lab("mine.toml").learners[0].q.tolist() == [0, 0, 2, 0, 0.5, 0.5, 0.5, 0.5]


def test_a_lesson_can_give_init():
    Path("lesson.toml").write_text(
        'title = "T"\n[[pages]]\ntext = "."\nlab = { world = "walk", init = { A = 3 } }'
    )
    assert load_lesson("lesson.toml").labs[0]["init"] == {"A": 3, "*": 0.5}


def test_the_settings_form_can_give_init():
    student = Student("walk").press("s").fill({"init": "E=1,0"})
    assert student.lab.learners[0].values[4:6].tolist() == [0, 1]
    assert command_line(student.lab.setup).endswith("--init E=1,0")


def test_init_is_written_so_that_a_comma_cannot_be_read_as_a_decimal_point():
    lab = Lab("walk", init={"A": 0, "*": 5})
    assert command_line(lab.setup).endswith("--init 5,A=0")


@pytest.mark.parametrize(
    ("world", "init", "message"),
    [
        ("walk", "Z=1", "Unknown state 'Z'"),
        ("walk", "A:jump=1", "Unknown action in A: 'jump'"),
        ("walk", "A=lots", "init for 'A' must be a number"),
        ("walk", "A=1,B", "init is written as"),
        ("walk", "A=2,5,B=1,5", "two numbers for the rest"),
        ("walk", "A=0,5", "0,5 may be one number or two. Write 0.5"),
        ("walk", "A=-0,25,B=1", "Write -0.25"),
        ("walk", "A=1,5;B=2", "Write 1.5"),
        ("walk", "(right)=1", "always worth 0"),
        ("walk", "A:left=1", "no method here learns about actions"),
        ("aliased", "2=1,10=2", "one estimate two values"),
    ],
)
def test_a_bad_init_is_refused_with_its_cause(world, init, message):
    with pytest.raises(InputError, match=message):
        Lab(world, init=init)


def test_driving_home_has_the_books_errors_and_figure():
    mc, td = Lab("driving").run(episodes=1).learners
    assert td.errors[:5].tolist() == [10, -5, 5, 3, 0]
    assert mc.errors[:5].tolist() == [13, 3, 8, 3, 0]
    study = find_figure("6.1").start()
    study.comparison.wait()
    mc_chart, td_chart = study.charts
    before, after_mc, _ = mc_chart.series
    _, after_td, _ = td_chart.series
    assert before.y.tolist() == [30, 40, 35, 40, 43, 43]
    assert after_mc.y.tolist() == [43] * 6
    assert after_td.y.tolist() == [40, 35, 40, 43, 43, 43]
