"""Questions are about changes that can be seen, and the answer that is printed is marked right."""

import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from student import Student

from tdlab.errors import InputError
from tdlab.tui.actions import polling
from tdlab.tui.drawing.numbers import in_prose
from tdlab.tui.drawing.sums import columns_of
from tdlab.tui.questions import Question
from tdlab.tui.session.classroom import Classroom


@given(st.floats(-1e12, 1e12), st.sampled_from([math.nan, 0, 1e-8, -1e-5, 0.3]))
@example(0.499926695, -8e-6)
@example(123456789.0, math.nan)
def test_the_printed_answer_is_right(answer, offset):
    question = Question("", answer, before=answer + offset)
    assert question.verdict(question.solution).startswith("Right")


@pytest.mark.parametrize("answer", [0.09649, -0.00012345, 0.50004, 99.96, 1234.5, 1234, 123456789.0])
def test_the_answer_as_a_lesson_words_it_is_right(answer):
    assert Question("", answer).is_right(in_prose(answer))


def test_a_change_too_small_to_see_is_not_asked_about():
    student = Student("walk", "td0", steps=46).press("h space")
    assert (student.question, student.lab.steps) == (None, 47)
    assert "too small to see" in student.screen


def test_another_panel_is_asked_about_in_its_place():
    student = Student("walk", steps=46).press("h space")
    assert "for TD(λ)" in student.question.prompt
    assert student.press(" ".join(student.question.solution) + " space").notice.startswith("Right")


@pytest.mark.parametrize(("world", "method"), [("walk", "td0"), ("walk19", "tdlambda"), ("cliff", "sarsa")])
def test_the_result_of_the_revealed_sum_is_right(world, method):
    student, asked = Student(world, method, steps=30).press("h"), 0
    for _ in range(60):
        if question := student.press("space").question:
            update = student.press("space").lab.learners[0].explain().workings[0].equations[-1]
            assert all(question.is_right(columns_of(update, places)[0].number) for places in (2, 3, 4))
            asked += 1
    assert asked > 40


def test_a_class_is_not_polled_on_a_change_too_small_to_see():
    session = Student("walk", "td0", steps=46).session
    session.classroom = Classroom("ssh", "1", "SHA256", True)
    with pytest.raises(InputError, match="too small to see"):
        polling.ask(session)
    assert not session.classroom.polls
