"""What the built-in lessons must say, and must not give away."""

import pytest
from student import Student

from tdlab.lessons.script import BUILT_IN, load_lesson


def turned_to(name, phrase, size=(80, 24)):
    student = Student(size=size).press("H").choose(name)
    while phrase not in student.session.course.text:
        student.press("1 enter" if student.session.course.question else "enter")
    return student


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_question_is_asked_beside_the_results_that_answer_it(name):
    assert not [page for page in load_lesson(name).pages if page.ask and page.compare]


def test_the_question_about_the_best_n_shows_one_from_every_choice():
    student = turned_to("n-step", "Which n will have the lowest?")
    assert [learner.spec.settings["n"] for learner in student.lab.learners] == [1, 4, 64]


def test_the_cliff_question_comes_before_any_return_is_plotted():
    assert turned_to("cliff", "Which earns more").lab.steps == 0


def test_the_cost_of_exploring_on_the_cliff_is_the_exact_value():
    assert "the exact value is -14.7" in turned_to("cliff", "cost of exploring").session.course.text
