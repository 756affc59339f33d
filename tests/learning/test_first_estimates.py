from pathlib import Path

import pytest
from pytest import approx
from student import Student

from tdlab import InputError, Lab, compare, open_lab
from tdlab.experiments.figures import find_figure
from tdlab.lab.saving import command_line
from tdlab.lessons.script import load_lesson


@pytest.mark.parametrize(
    ("init", "first"),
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
def test_by_state_with_a_number_or_the_worlds_own_for_the_rest(init, first):
    lab = Lab("walk", ["td0", "dp"], init=init)
    lab.save("lab.toml")
    for learner in (*lab.learners, *open_lab("lab.toml").learners):
        assert learner.values[1:6] == approx(first)


@pytest.mark.parametrize("init", ["A:left=2,A=1,0", {"A": 1, "A:left": 2, "*": 0}, "Q(A,left)=2,A=1,0"])
def test_by_pair(init):
    td, *control = Lab("walk", ["td0", "sarsa", "double-q"], init=init).learners
    assert td.values[1] == 1
    assert [learner.q[:3].tolist() for learner in control] == [[2, 1, 0]] * 2


def test_a_hand_exercise_can_be_entered():
    Path("hw.txt").write_text("A, 2, B, 0")
    lab = Lab("hw.txt", "td0:alpha=0.5", init="A=1,B=4", gamma=0.5).step(2)
    assert lab.learners[0].values[:2].tolist() == [1 + 0.5 * (2 + 0.5 * 4 - 1), 2]


def test_it_reaches_maps_comparisons_world_files_lessons_and_the_form():
    assert Lab("gridworld", init="(2,0)=3,s9=1").learners[0].values[8:11].tolist() == [3, 1, 0]
    assert Lab("aliased", init="10=3").learners[0].values[2] == 3
    assert compare("walk", "td0:alpha=0", init={"C": 7}, runs=2, episodes=1).results[0].mean == 7
    Path("mine.toml").write_text(
        'init = { 0 = { right = 2 }, 1 = "1/2" }\nmethods = ["sarsa"]\nmap = "S . G"'
    )
    assert Lab("mine.toml").learners[0].q.tolist() == [0, 0, 2, 0, *[0.5] * 4]
    Path("lesson.toml").write_text(
        'title = "T"\n[[pages]]\ntext = "."\nlab = { world = "walk", init = { A = 3 } }'
    )
    assert load_lesson("lesson.toml").labs[0]["init"] == {"A": 3, "*": 0.5}
    student = Student("walk").press("s").fill({"init": "E=1,0"})
    assert student.lab.learners[0].values[4:6].tolist() == [0, 1]
    assert command_line(student.lab.setup).endswith("--init E=1,0")
    assert command_line(Lab("walk", init={"A": 0, "*": 5}).setup).endswith("--init 5,A=0")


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
def test_a_mistake_is_named(world, init, message):
    with pytest.raises(InputError, match=message):
        Lab(world, init=init)


def test_driving_home_has_the_books_errors_and_figure():
    mc, td = Lab("driving").run(episodes=1).learners
    assert td.errors[:5].tolist() == [10, -5, 5, 3, 0]
    assert mc.errors[:5].tolist() == [13, 3, 8, 3, 0]
    study = find_figure("6.1").start()
    study.comparison.wait()
    (before, by_mc, _), (_, by_td, _) = (chart.series for chart in study.charts)
    assert before.y.tolist() == [30, 40, 35, 40, 43, 43]
    assert (by_mc.y.tolist(), by_td.y.tolist()) == ([43] * 6, [40, 35, 40, 43, 43, 43])
