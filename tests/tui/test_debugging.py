import re
from pathlib import Path

import pytest
from helpers import assert_same
from student import Student

from tdlab import open_lab
from tdlab.methods import METHODS
from tdlab.tui.questions import Question


def test_the_inspector_leads_to_the_step_behind_an_update():
    student = Student("walk", "td0").press("left left left e e i").press("left " * 5)
    assert "step 3 .450 = .500 + .1 × ( 0 - .500)" in student.words
    end = student.lab.steps
    student.press("] " * 20 + "enter")
    assert (student.lab.steps, student.page) == (3, "Simulator")
    assert student.press("ctrl+z").lab.steps == end


def test_the_inspector_shows_skipped_visits():
    screen = Student("walk", "mc").press("left right right right right i left left").screen
    assert "(skipped): (1) 1" in screen
    assert "skipped: not the first visit" in screen


def test_targets_show_no_bias_under_the_true_values():
    rows = {
        line.split()[0]: line.split()[1:]
        for line in Student("walk", init="true").press("T").screen.splitlines()
        if line
    }
    assert rows["TD(0)"] == [".500", "0", ".0278", ".0278"]
    assert rows["MC"] == [".500", "0", ".250", ".250"]


def test_the_forward_view_matches_the_lambda_return_panel_and_slides():
    student = Student("walk", "lambda-return:lambda=.5").press("left left left F")
    assert student.lab.learners[0].targets[3] == 0.375
    assert all(words in student.screen for words in ("Gλ    .375", "3 full    .000   .250", "totals agree"))
    assert "3 full    .000   .360" in student.press("L").screen
    assert "λ=.7" in Student("walk", "td0").press("e F l").screen


def test_driven_moves_are_marked():
    student = Student("walk").press("left")
    assert "driven by you" in student.screen
    assert "only go left or right" in student.press("up").screen
    assert "driven" not in student.press("space").screen
    assert "pickup" in [choice.value for choice in Student("Taxi-v4").press(".").asked[1]]


def test_predicting_hides_the_update_until_it_is_revealed():
    student = Student("walk").press("left left h left")
    assert "What is V(A) now, for TD(0) α=.1?" in student.screen
    assert ".450" not in student.screen + student.press("t t v v v ? escape").screen
    assert "Yours is .05 too low" in student.press(". 4 space").screen
    assert ".450" in student.screen
    assert student.lab.steps == 3


@pytest.mark.parametrize(
    ("typed", "right"), [(".096", True), ("0,10", True), ("12/125", True), ("0", False), (".09", False)]
)
def test_a_guess_is_right_as_far_as_it_goes(typed, right):
    assert Question("", 0.096).is_right(typed) == right


@pytest.mark.parametrize(("answer", "typed"), [(0.525, ".5"), (0.502, ".50"), (10.4, "10.0")])
def test_the_old_estimate_is_never_the_new_one_rounded(answer, typed):
    assert not Question("", answer, before=float(typed)).is_right(typed)
    assert Question("", answer, before=float(typed)).is_right(str(answer))


@pytest.mark.parametrize("method", METHODS)
def test_a_question_is_answered_by_a_sum_that_is_then_shown(method):
    steps = (
        0 if METHODS[method].schedule.uses_model else 200
    )  # sweeps soon make changes too small to ask about
    student = Student("gridworld", method, size=(100, 30), steps=steps).press("h")
    for _ in range(12):
        question = student.press("space").question
        assert " ".join(question.given.split()) in student.words
        told = student.press("space").lab.learners[0].explain()
        numbers = [float(number) for number in re.findall(r"-?\d*\.?\d+", student.explanation)]
        assert not told.workings or min(abs(number - question.answer) for number in numbers) < 6e-3


def test_a_question_gives_its_own_panels_numbers_and_leaves_chance_out():
    student = Student("cliff", ["mc-control", "q-learning"], steps=16).press("h space")
    assert all(
        words in student.screen
        for words in ("from s26, fell off the cliff", "Q(s26,↓) now, for Q-learn", "R = -100.")
    )
    student = Student("corridor", "dyna-q", steps=120).press("h space")
    assert "before any planning" in student.screen
    assert "Right" in student.press("1 space").screen
    assert "What is V(s4) now" in Student("gridworld", "nstep", steps=204).press("h space").screen


def test_jumps():
    student = Student("corridor")
    assert student.press("j").choose("reward").lab.steps == 9
    assert student.press("j").choose("episode").fill({"number": "4"}).lab.steps == 36
    assert student.press("j").choose("visit").lab.steps == 44
    assert student.press("j").choose("error").fill({"number": "3"}).lab.steps == 45
    assert student.press("j").choose("episode").fill({"number": "2"}).lab.steps == 18
    assert student.press("j").choose("step").fill({"number": "1,000"}).lab.steps == 1000


def test_saving_asks_before_replacing():
    Path("mine.toml").write_text("precious")
    student = Student("walk").press("left ctrl+s").fill({"file": "mine"}).choose("no")
    assert Path("mine.toml").read_text() == "precious"
    student.fill({}).choose("yes")
    assert_same(open_lab("mine.toml"), student.lab)
    assert student.press("q").left


def test_undo_brings_back_driven_moves():
    student = Student("walk").press("left r w").choose("room").press("ctrl+z ctrl+z")
    assert student.lab.setup.moves == ((0, 0),)


def test_a_masked_step_shows_the_numbers_of_the_state_in_question():
    student = Student("cliff").press("e")
    before = student.lab.learners[0].values[36]
    assert f"Q(s36,↓) = {before:.4f}" in student.press("h space").screen
    assert re.search(r"(?m)^trace z +│$", Student("corridor").press("e h space").screen)  # no stale traces


def test_exports_and_the_command_line():
    student = Student("walk", "td0").press("e ctrl+e").choose("updates").fill({})
    assert len(Path("walk-updates.csv").read_text().splitlines()) == student.lab.steps + 1
    assert f"tdlab open walk -m td0 --steps {student.lab.steps}" in student.press("C").screen
