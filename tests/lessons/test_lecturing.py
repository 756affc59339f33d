"""Giving a lesson with a clicker: turning and jumping, leaving, playing steps, text, figures and notes."""

import math
import random
from pathlib import Path

import pytest
from msgspec import msgpack
from student import Student

from tdlab import InputError
from tdlab.classroom.messages import Handout
from tdlab.classroom.work import handout_of, work_of
from tdlab.cli.screens import start_session
from tdlab.cli.shared import SetupOptions
from tdlab.lessons.script import load_lesson
from tdlab.tui import dispatch
from tdlab.tui.frame import draw_frame
from tdlab.tui.modes.lesson.mode import lesson_progress
from tdlab.tui.modes.lesson.playing import PlayingSteps
from tdlab.tui.session.classroom import Guest
from tdlab.tui.session.clock import tick

LECTURE = """title = "Week 3"
[[pages]]
view = "text"
text = "Welcome, everyone. Today: α."
notes = "Mention the quiz."
[[pages]]
lab = { world = "walk", methods = ["td0"] }
text = "What will V(A) be?"
ask = "V(1, 'A')"
[[pages]]
do = ["drive left left left"]
text = "It fell to {V(1, 'A')}."
[[pages]]
text = "That is all."
"""


def start_lecture(text=LECTURE, size=(80, 24)):
    Path("week.toml").write_text(text, "utf-8")
    return Student(size=size).press("H").choose("week.toml")


def start_playing(lecturer, key="pagedown"):
    """Press a key that turns the page, and do the work of preparing it, but let no time pass."""
    dispatch.press(lecturer.session, key)
    while lecturer.session.jobs.current:
        tick(lecturer.session)


@pytest.mark.parametrize("keys", ["", "space space", "i", "h space", ">", "c", "T"])
def test_one_press_turns_the_page_whatever_was_done_to_the_lab(keys):
    lecturer = start_lecture().press("pagedown pagedown")
    assert lecturer.press(f"{keys} pagedown").lesson.page == 3
    assert (lecturer.page, lecturer.lab.steps) == ("Simulator", 3)
    assert lecturer.press(f"{keys} pageup").lesson.page == 2
    assert lecturer.lesson.is_as_staged


def test_the_clicker_never_leaves_the_lesson():
    lecturer = start_lecture().press("pagedown " * 5)
    assert (lecturer.lesson.page, lecturer.notice) == (3, "This is the last page.")
    assert lecturer.press("pageup " * 5).lesson.page == 0


@pytest.mark.parametrize("view", ["text", "simulator"])
@pytest.mark.parametrize("size", [(80, 24), (140, 30)])
def test_the_clicker_shows_every_line_of_a_long_page_before_it_turns(view, size):
    lines = [f"line {number}." for number in range(50)]
    long_page = f'lab = {{}}\nview = "{view}"\ntext = """' + "\n".join(lines) + '"""'
    lecturer = start_lecture(f'title = "Long"\n[[pages]]\n{long_page}\n[[pages]]\ntext = "End"', size)
    seen = ""
    while lecturer.lesson.page == 0:
        seen += lecturer.screen
        lecturer.press("pagedown")
    assert [line for line in lines if line not in seen] == []


def test_the_wheel_scrolls_a_long_page_under_the_pointer():
    lines = "\n".join(f"line {number}." for number in range(50))
    lecturer = start_lecture(f'title = "Long"\n[[pages]]\nlab = {{}}\ntext = """{lines}"""')
    dispatch.scroll(lecturer.session, lecturer.canvas, 5, 3, by=1)
    assert "line 0." not in lecturer.screen
    assert "line 1." in lecturer.screen


def test_the_page_list_jumps_and_gives_no_answer_away():
    lecturer = start_lecture().press(":")
    assert [choice.detail for choice in lecturer.asked[1]][1:] == [
        "What will V(A) be?",
        "(the answer to page 2)",
        "That is all.",
    ]
    assert lecturer.choose("4").lab.steps == 3
    assert lecturer.press(":").asked[1][2].detail == "It fell to ___."


def test_jumping_past_a_question_uses_up_its_first_attempt_and_hands_in_no_guess():
    student = start_lecture().press("pagedown")
    answers = []
    solutions = []
    student.session.join(
        Guest(1, lambda *report: answers.append(report[-1]), lambda *report: solutions.append(report), None)
    )
    student.press("7 :").choose("4")
    [(question, answer)] = solutions
    assert (question, answers) == ("Week 3, page 2", [])
    assert math.isnan(answer)

    student.press(":").choose("2").press("8 :").choose("3")
    assert answers == ["8"]
    assert solutions[-1] == ("Week 3, page 2", pytest.approx(0.45))


def test_a_lesson_starts_at_the_page_that_is_given():
    assert lesson_progress(start_session(SetupOptions(), lesson="td", page="3")).page == 2
    with pytest.raises(InputError, match="page"):
        start_session(SetupOptions(), lesson="td", page="99")
    with pytest.raises(InputError, match="give --lesson too"):
        start_session(SetupOptions(), page="2")


@pytest.mark.parametrize("keys", ["i", "z", "h space", "f"])
def test_escape_first_closes_what_the_student_opened_and_then_leaves(keys):
    student = start_lecture().press("pagedown pagedown")
    assert "esc leave" in student.screen
    assert student.press(f"{keys} escape").lesson
    steps = student.lab.steps
    assert student.press("escape").lesson is None
    assert student.lab.steps == steps
    assert "page 3, press H and then enter" in student.notice
    first_choice = student.press("H").asked[1][0]
    assert student.choose(first_choice.value).lesson.page == 2


def test_a_student_who_left_the_lesson_can_resume_it_after_reconnecting():
    handout = handout_of(start_lecture().session)
    student = Student.from_handout(handout).press("pagedown escape")
    work = msgpack.encode(work_of(student.session, student.materials))
    student = Student.from_handout(Handout(handout.materials, work)).press("H")
    assert student.choose(student.asked[1][0].value).lesson.page == 1


def test_a_page_plays_its_steps_with_its_numbers_pending():
    lecturer = start_lecture().press("pagedown . 4 5")
    start_playing(lecturer)
    for step in range(3):
        assert lecturer.lab.steps == step
        assert "It fell to ___." in lecturer.screen
        assert not lecturer.lesson.verdict
        lecturer.session.modes.active.tick()
    assert "It fell to .45." in lecturer.screen
    assert "Right: it is .45" in lecturer.screen
    assert lecturer.lesson.is_as_staged


@pytest.mark.parametrize("key", ["pagedown", "enter", "escape", "t", "$", "i"])
def test_any_key_skips_to_the_end_of_the_steps(key):
    lecturer = start_lecture().press("pagedown")
    start_playing(lecturer)
    dispatch.press(lecturer.session, key)
    assert (lecturer.lesson.page, lecturer.lab.steps) == (2, 3)
    assert "It fell to .45." in lecturer.screen


@pytest.mark.parametrize(("keys", "last_key"), [("pagedown P", "pagedown"), ("pagedown " * 3, "pageup")])
def test_steps_are_not_played_with_motion_off_or_when_going_back(keys, last_key):
    lecturer = start_lecture().press(keys)
    start_playing(lecturer, last_key)
    assert (lecturer.lesson.page, lecturer.lab.steps) == (2, 3)


def test_random_keys_never_leave_a_page_half_played():
    lecturer = start_lecture()
    session = lecturer.session
    generator = random.Random(1)
    keys = ["pagedown", "pagedown", "pageup", "enter", "escape", "ctrl+t", "ctrl+z", "space", *"izh>A1?"]
    for _ in range(200):
        if not lecturer.lesson:
            lecturer.press("escape escape H").choose("week.toml")
        start_playing(lecturer, generator.choice(keys))
        draw_frame(session, *generator.choice([(30, 8), (80, 24), (130, 9)]))
        if lecturer.lesson:
            assert lecturer.lesson.is_playing == isinstance(session.modes.active, PlayingSteps)


def test_a_page_of_text_is_centred_and_shows_no_lab():
    lecturer = start_lecture()
    text = "Welcome, everyone. Today: α."
    assert lecturer.screen.splitlines()[11].rstrip() == text.center(80).rstrip()
    assert "gridworld" not in lecturer.screen
    assert lecturer.press("escape").page == "Simulator"


def test_notes_show_only_on_request_and_never_reach_the_class():
    lecturer = start_lecture()
    assert "ctrl+t notes" in lecturer.screen
    assert "quiz" not in lecturer.screen
    assert "Mention the quiz." in lecturer.press("ctrl+t").screen
    assert "quiz" not in str(draw_frame(lecturer.session, 80, 24, audience=True))
    handout = handout_of(lecturer.session)
    assert b"quiz" not in handout.materials + handout.work
    assert "notes" not in Student.from_handout(handout).press("ctrl+t").screen
    assert "quiz" not in lecturer.press("pagedown pageup").screen


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("", "Page 1 needs a lab"),
        ('view = "text"\ndo = ["step"]', "Page 1 needs a lab"),
        ('view = "text"\nclaims = ["steps() == 0"]', "Page 1 needs a lab"),
        ('figure = "99.9"', "Unknown figure"),
        ('figure = "6.2"\nview = "text"', "no compare and no view"),
        ('figure = "6.2"\nchart = 9', "no chart 9"),
    ],
)
def test_a_page_that_cannot_be_shown_is_refused(page, message):
    Path("bad.toml").write_text(f'title = "Bad"\n[[pages]]\ntext = "Hello"\n{page}')
    with pytest.raises(InputError, match=message):
        load_lesson("bad.toml")


def test_the_footer_says_whether_enter_will_check_an_answer_or_skip_the_question():
    student = Student().press("H").choose("td")
    while not student.question:
        student.press("enter")
    assert "enter skip the question" in student.screen
    assert "enter check your answer" in student.press("1").screen


@pytest.mark.parametrize("leaving_keys", ["pagedown", "pageup", "enter"])
def test_undo_brings_back_an_experiment_that_a_page_replaced(leaving_keys):
    lecturer = start_lecture().press("pagedown pagedown A right right")
    experiment = lecturer.session.snapshot
    assert lecturer.press(leaving_keys).session.snapshot != experiment
    assert lecturer.press("ctrl+z").session.snapshot == experiment


def test_undo_brings_back_a_lab_that_had_taken_no_step_before_the_lesson():
    lecturer = Student("cliff", ["sarsa"]).press("A")
    own_lab = lecturer.session.snapshot
    lecturer.press("H").choose("td").press("pagedown escape ctrl+z")
    assert lecturer.session.snapshot == own_lab


def test_a_world_that_is_picked_on_a_page_of_text_is_shown():
    lecturer = start_lecture().press("w").choose("cliff")
    assert (lecturer.page, lecturer.lab.world.name) == ("Simulator", "cliff")
    assert lecturer.press("enter").page == "TextPage"
