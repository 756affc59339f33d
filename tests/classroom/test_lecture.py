"""Tests of the rules of a class, with no SSH and with fake copies."""

import asyncio
import csv
import functools
import math
import os
from unittest.mock import Mock

import pytest
from student import Student

from tdlab.classroom import limits, messages
from tdlab.classroom.lecture import Lecture
from tdlab.classroom.record import record_path
from tdlab.classroom.teacher import TeacherApp
from tdlab.classroom.terminal import StudentTerminal
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.questions import Question
from tdlab.tui.session.classroom import Classroom

HANDOUT = messages.Handout(b"materials", b"work")
QUESTION = Question("What is V(A)?", 0.5)
PAGE = "td, page 3"


class FakeCopy:
    """Stands in for a copy's process. A test calls `emit` to send the lecture a message from it."""

    def __init__(self, fork_server, start, size, on_output, on_event):
        self.emit = on_event
        self.close = Mock()
        self.send_input = Mock()


@pytest.fixture(autouse=True)
def use_fake_copies(monkeypatch):
    monkeypatch.setattr("tdlab.classroom.lecture.CopyProcess", FakeCopy)


def in_event_loop(test):
    """Run a test inside an event loop, which a lecture needs in order to schedule its work."""

    @functools.wraps(test)
    def run(**arguments):
        async def call():
            test(**arguments)

        asyncio.run(call())

    return run


def start_class(self_paced=False):
    """Return a lecture that records its answers in class.csv."""
    settings = messages.Settings(
        join_code="1",
        palette=Palette(),
        max_copies=10,
        methods_to_compile_first=[],
        record_path=os.fsencode(record_path("class.csv")),
        self_paced_handout=HANDOUT if self_paced else None,
    )
    return Lecture(settings, fork_server=None, send_to_teacher=Mock())


def join(lecture, name="ana"):
    """Add a student with a fake connection to the lecture, and return them."""
    terminal = StudentTerminal(Mock(is_backed_up=False), Palette(), (80, 24))
    return lecture.join(name, "here", terminal)


def answer_in_lesson(student, typed):
    """Answer a lesson's question, or skip it if nothing is typed, and reach the page with the solution."""
    student.copy.emit(messages.Answered(PAGE, QUESTION._replace(answer=math.nan), typed))
    student.copy.emit(messages.Solved(PAGE, QUESTION.answer))


def recorded_column(column):
    with open("class.csv", encoding="utf-8-sig", newline="") as file:
        return [row[column] for row in csv.DictReader(file)]


@pytest.mark.parametrize("keys", [b"\r", b"1", b"y", b"n", b"m\r", b"\x1by\r"])
@in_event_loop
def test_the_menu_of_kept_labs_gives_no_copy_during_a_poll(keys):
    lecture = start_class()
    ana = join(lecture)
    lecture.handle_input(ana, b"y")
    lecture.handle_teacher_message(HANDOUT)
    ana.copy.emit(messages.Progress(b"work", "walk at step 1", "", changed=True, offered=False))
    ana.copy.emit(messages.Done(follows=True))
    lecture.handle_input(ana, b"y")
    assert ana.menu

    lecture.handle_teacher_message(messages.PollState(1, QUESTION))
    prompt, _ = ana.status_line[0]
    assert "Your answer" in prompt
    lecture.handle_input(ana, keys)
    lecture.handle_teacher_message(HANDOUT)
    assert not ana.copy

    lecture.handle_teacher_message(messages.PollState(1, QUESTION, revealed=True))
    lecture.handle_input(ana, b"y\r")
    assert ana.copy


@in_event_loop
def test_a_copy_requested_just_before_a_poll_is_not_given_during_it():
    lecture = start_class()
    ana = join(lecture)
    lecture.handle_input(ana, b"y")
    lecture.handle_teacher_message(messages.PollState(1, QUESTION))
    lecture.handle_teacher_message(HANDOUT)
    assert not ana.copy
    lecture.handle_input(ana, b".5\r")
    assert recorded_column("is_right") == ["1"]


def test_the_teacher_announces_a_poll_before_handing_out_its_lab():
    teacher = Student("walk")
    sent = []
    app = TeacherApp(teacher.session, Palette(), Classroom("ssh", "1", "", True), None)
    app._send_to_gateway = sent.append
    teacher.session.use_dialogs(teacher)
    teacher.press("Q")
    status = messages.ClassStatus(
        watching=1,
        exploring=0,
        explorers=[],
        new_votes=[],
        sizes_to_draw=set(),
        sizes_without_frame=set(),
        wants_handout=True,
    )
    app._apply_class_status(status)
    assert isinstance(sent[0], messages.PollState)
    assert sent[0].number == 1


@pytest.mark.parametrize("still_connected", [False, True])
@in_event_loop
def test_a_skipped_question_still_counts_after_reconnecting(still_connected):
    lecture = start_class(self_paced=True)
    ana = join(lecture)
    answer_in_lesson(ana, "")
    if not still_connected:
        lecture.dismiss(ana)
    answer_in_lesson(join(lecture, "Ana"), ".5")
    answer_in_lesson(join(lecture, "bo"), ".5")
    assert recorded_column("attempt") == ["2", "1"]


@in_event_loop
def test_a_skip_counts_past_the_limit_on_answers(monkeypatch):
    lecture = start_class(self_paced=True)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_ANSWERS_PER_SEAT", 0)
        answer_in_lesson(join(lecture), "")
    answer_in_lesson(join(lecture), ".5")
    assert recorded_column("attempt") == ["2"]


@in_event_loop
def test_starting_on_the_page_with_the_solution_uses_up_the_first_attempt():
    ana = join(start_class(self_paced=True))
    for _ in range(2):
        ana.copy.emit(messages.Solved(PAGE, QUESTION.answer))
    answer_in_lesson(ana, ".5")
    assert recorded_column("attempt") == ["2"]


@in_event_loop
def test_a_restarted_host_continues_the_seats_and_attempts_of_its_record():
    for names in (["=ana", "bo"], ["cy", "=Ana"], ["=ana"]):
        lecture = start_class(self_paced=True)
        for name in names:
            answer_in_lesson(join(lecture, name), ".5")
        lecture.end()
    assert recorded_column("seat") == ["1", "2", "3", "4", "5"]
    assert recorded_column("attempt") == ["1", "1", "1", "2", "3"]
