"""What the built-in lessons must say, and must not give away."""

import pytest
from student import Student

from tdlab.lessons.script import BUILT_IN, load_lesson


def student_at_page(lesson_name, phrase):
    """Return a student who has gone through a lesson as far as the first page that contains this phrase."""
    student = Student(size=(80, 24)).press("H").choose(lesson_name)
    while phrase not in student.lesson.text:
        student.press("1 enter" if student.lesson.guess else "enter")
    return student


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_question_is_asked_beside_the_results_that_answer_it(name):
    assert not [page for page in load_lesson(name).pages if page.ask and page.compare]


def test_the_question_about_the_best_n_shows_a_learner_for_each_choice():
    student = student_at_page("n-step", "Which n will have the lowest error?")
    assert [learner.spec.settings["n"] for learner in student.lab.learners] == [1, 4, 64]


def test_the_cliff_question_comes_before_any_return_is_plotted():
    assert student_at_page("cliff", "Which earns more").lab.steps == 0


def test_the_cost_of_exploring_on_the_cliff_is_the_exact_value():
    assert "the exact value is -14.7" in student_at_page("cliff", "cost of exploring").lesson.text


def test_the_question_about_the_frozen_lake_comes_before_any_estimate_has_moved():
    assert student_at_page("bias-variance", "estimate of the start end up?").lab.steps == 0


def test_the_triad_lesson_does_not_forecast_divergence_before_it_happens():
    assert "will diverge" not in student_at_page("triad", "What will w be").screen
    assert "will diverge" in student_at_page("triad", "We say that TD diverges").screen


def test_each_action_value_that_the_cliff_lesson_quotes_is_on_the_screen():
    assert "→ -8.000" in student_at_page("cliff", "cost of exploring").screen
    assert "→ -23.59" in student_at_page("cliff", "In fact it is -23.6").screen


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_page_that_asks_ends_with_its_question(name):
    questions = [page.text for page in load_lesson(name).pages if page.ask]
    assert [text for text in questions if not text.endswith("?")] == []


def test_the_errors_that_the_traces_lesson_quotes_are_beside_their_panels():
    screen = student_at_page("traces", "true online TD(λ)").screen
    last_words = [line.split()[-1] for line in screen.splitlines() if "│" in line]
    assert {"1.4", ".36"} <= set(last_words)
