"""The rules of a class, with no SSH and no real copies."""

import asyncio
import csv
import functools
import math
import os
from unittest.mock import Mock

import pytest
from student import Student

from tdlab.classroom import limits
from tdlab.classroom import messages as m
from tdlab.classroom.follower import Follower
from tdlab.classroom.lecture import Lecture
from tdlab.classroom.record import record_path
from tdlab.classroom.teacher import TeacherApp
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.questions import Question
from tdlab.tui.room import Room

HANDOUT = m.Handout(b"materials", b"work")
QUESTION = Question("What is V(A)?", 0.5)
PAGE = "td, page 3"


class FakeCopy:
    def __init__(self, forks, start, size, on_output, on_news):
        self.say = on_news
        self.close = self.type = Mock()


@pytest.fixture(autouse=True)
def fake_copies(monkeypatch):
    monkeypatch.setattr("tdlab.classroom.lecture.Copy", FakeCopy)


def in_event_loop(test):
    @functools.wraps(test)
    def run(**arguments):
        async def call():
            test(**arguments)

        asyncio.run(call())

    return run


def start_class(self_paced=False, tell=None):
    record = os.fsencode(record_path("class.csv"))
    settings = m.Settings("1", Palette(), 10, [], record, HANDOUT if self_paced else None)
    return Lecture(settings, None, tell or Mock())


def join(lecture, name="ana"):
    return lecture.join(name, "here", Follower(Mock(is_backed_up=False), Palette(), (80, 24)))


def answer(student, typed):
    """Answer a lesson's question, or skip it if nothing is typed, and reach the page with the solution."""
    student.copy.say(m.Answered(PAGE, QUESTION._replace(answer=math.nan), typed))
    student.copy.say(m.Solved(PAGE, QUESTION.answer))


def recorded(column):
    with open("class.csv", encoding="utf-8-sig", newline="") as file:
        return [row[column] for row in csv.DictReader(file)]


@pytest.mark.parametrize("keys", [b"\r", b"1", b"y", b"n", b"m\r", b"\x1by\r"])
@in_event_loop
def test_the_menu_of_kept_labs_gives_no_copy_during_a_poll(keys):
    lecture = start_class()
    ana = join(lecture)
    lecture.type(ana, b"y")
    lecture.obey(HANDOUT)
    ana.copy.say(m.Progress(b"work", "walk at step 1", "", changed=True, offered=False))
    ana.copy.say(m.Done(follows=True))
    lecture.type(ana, b"y")
    assert ana.menu

    lecture.obey(m.Asking(1, QUESTION))
    assert "Your answer" in ana.words[0][0]
    lecture.type(ana, keys)
    lecture.obey(HANDOUT)
    assert not ana.copy

    lecture.obey(m.Asking(1, QUESTION, revealed=True))
    lecture.type(ana, b"y\r")
    assert ana.copy


@in_event_loop
def test_a_copy_requested_just_before_a_poll_is_not_given_during_it():
    lecture = start_class()
    ana = join(lecture)
    lecture.type(ana, b"y")
    lecture.obey(m.Asking(1, QUESTION))
    lecture.obey(HANDOUT)
    assert not ana.copy
    lecture.type(ana, b".5\r")
    assert recorded("is_right") == ["1"]


def test_the_teacher_announces_a_poll_before_handing_out_its_lab():
    teacher, sent = Student("walk"), []
    app = TeacherApp(teacher.session, Palette(), Room("ssh", "1", "", True), None)
    app._send = sent.append
    teacher.session.dialogs = teacher
    teacher.press("Q")
    app._take_report(m.Report(1, 0, [], [], set(), set(), wants_handout=True))
    assert isinstance(sent[0], m.Asking)
    assert sent[0].poll == 1


@pytest.mark.parametrize("still_connected", [False, True])
@in_event_loop
def test_a_skipped_question_still_counts_after_reconnecting(still_connected):
    lecture = start_class(self_paced=True)
    ana = join(lecture)
    answer(ana, "")
    if not still_connected:
        lecture.dismiss(ana)
    answer(join(lecture, "Ana"), ".5")
    answer(join(lecture, "bo"), ".5")
    assert recorded("attempt") == ["2", "1"]


@in_event_loop
def test_a_skip_counts_past_the_limit_on_answers(monkeypatch):
    lecture = start_class(self_paced=True)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "ANSWERS", 0)
        answer(join(lecture), "")
    answer(join(lecture), ".5")
    assert recorded("attempt") == ["2"]


@in_event_loop
def test_starting_on_the_page_with_the_solution_uses_up_the_first_attempt():
    ana = join(start_class(self_paced=True))
    for _ in range(2):
        ana.copy.say(m.Solved(PAGE, QUESTION.answer))
    answer(ana, ".5")
    assert recorded("attempt") == ["2"]


@in_event_loop
def test_a_restarted_host_continues_the_seats_and_attempts_of_its_record():
    for names in (["=ana", "bo"], ["cy", "=Ana"], ["=ana"]):
        lecture = start_class(self_paced=True)
        for name in names:
            answer(join(lecture, name), ".5")
        lecture.end()
    assert recorded("seat") == ["1", "2", "3", "4", "5"]
    assert recorded("attempt") == ["1", "1", "1", "2", "3"]
