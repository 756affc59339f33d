"""The teacher's screen, with a class that is only data."""

from pathlib import Path

import numpy as np
import pytest
from student import Student

from tdlab import InputError, Lab
from tdlab.tui import dispatch
from tdlab.tui.actions.teaching import visit
from tdlab.tui.frame import draw_frame
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.session.classroom import Classroom, Explorer, Vote
from tdlab.tui.session.options import DisplayOptions


def teaching(*arguments, **settings):
    teacher = Student(*arguments, **settings)
    teacher.room = teacher.session.classroom = Classroom("ssh", "1", "SHA256", False, watching=4)
    return teacher


def vote(teacher, *answers):
    poll = teacher.room.poll
    poll.votes = {n: Vote(poll.number, n, f"name{n}", typed) for n, typed in enumerate(answers)}


def followers_see(teacher):
    return str(draw_frame(teacher.session, 80, 24, audience=True))


@pytest.mark.parametrize("kind", [None, "state", "method"])
def test_until_the_reveal_no_screen_depends_on_what_was_answered(kind):
    teacher = teaching("walk", steps=3)
    teacher.press("#").choose(kind) if kind else teacher.press("Q")
    screens = []
    for answers in (("1", "1", "1"), ("2", "3", "2")):
        vote(teacher, *answers)
        seen = [teacher.screen, followers_see(teacher), teacher.press("U").screen, teacher.press("@").screen]
        screens.append(seen)
        teacher.press("escape")
    assert screens[0] == screens[1]
    assert "3 of 4 have answered" in screens[0][0]
    assert "of 3 correct" in teacher.press("space").screen
    assert "name" not in teacher.screen


@pytest.mark.parametrize(
    ("method", "steps", "answer"),
    [("td0", 8, "s8"), ("td0", 3, "none"), ("tdlambda", 8, "more than one"), ("mc", 7, "none")],
)
def test_which_state_changes_next(method, steps, answer):
    teacher = teaching("corridor", [method], steps=steps).press("#").choose("state")
    assert teacher.room.poll.question.solution == answer
    assert "more than one" in followers_see(teacher)


def test_which_method_ends_lower_is_settled_by_running_on():
    teacher = teaching("walk", ["mc:alpha=0.3", "td0:alpha=0.05"]).press("#").choose("method")
    errors = [x.rms for x in Lab(teacher.lab.setup).run(episodes=100).learners]
    assert errors[1] < errors[0]
    assert (teacher.room.poll.question.solution, teacher.lab.steps) == ("TD(0)", 0)
    vote(teacher, "2", "2", "1")
    assert "2 of 3 correct. The answer is TD(0)" in teacher.press("space").screen
    assert [x.rms for x in teacher.lab.learners] == errors
    twins = teaching("walk", ["td0", "nstep:n=1"]).press("#").choose("method")
    assert twins.room.poll.question.solution == "a tie"


def test_a_question_of_ones_own():
    teacher = teaching()
    with pytest.raises(InputError, match="2 to 9 choices"):
        teacher.press("#").choose("own").fill({"question": "Which?", "choices": "one"})
    teacher.press("#").choose("own").fill({"question": "[b]Clear?", "choices": "yes; no;"})
    vote(teacher, "2")
    assert "[b]Clear? 1 yes 2 no" in teacher.words
    assert "1 answered" in teacher.press("space").screen


def test_a_lessons_question_is_put_to_the_class_and_revealed_by_its_next_page():
    teacher = teaching().press("H").choose("td").press("enter enter Q")
    poll = teacher.room.poll
    assert (poll.question.answer, teacher.lab.steps) == (0.55, 2)
    assert ".55" not in teacher.screen
    vote(teacher, ".55", ".6")
    assert "1 of 2 correct. The answer is .55" in teacher.press("enter").screen
    assert teacher.lesson.page == 3
    assert "Poll" not in teacher.press("enter enter enter Q").screen.replace("Poll 2", "")
    assert teacher.room.poll.question.solution == "TD"


def test_an_earlier_poll_comes_back_with_its_lab_and_names_only_on_request():
    teacher = teaching("corridor", steps=8).press("Q")
    vote(teacher, "1", "10")
    first = teacher.press("space").screen
    teacher.press("e e Q space U left")
    assert "Poll 1 of 2 1 of 2 correct" in teacher.words
    assert "name0" not in teacher.screen
    assert "1 correct name0" in teacher.press("@").words
    assert "name0" not in followers_see(teacher)
    assert teacher.press("enter").screen == first


def test_an_offered_lab_is_shown_and_the_teachers_own_comes_back_as_it_was():
    teacher, fetched, recalled = teaching().press("H").choose("td").press("enter z"), [], []
    room, before = teacher.room, teacher.screen
    room.fetch, room.call_back = fetched.append, recalled.append
    room.explorers = [Explorer(3, "bo", "maze at step 5", False), Explorer(7, "ana", "cliff at step 9", True)]
    assert "> seat 7 offered cliff at step 9 seat 3 maze at step 5" in teacher.press("I").words
    assert "only a lab that is offered" in teacher.press("down enter").notice
    assert "ana" in teacher.press("up @ enter").screen
    assert "ana" not in followers_see(teacher)
    assert fetched == [7]
    theirs = Lab("cliff").drive("up").go_to(9)
    for _ in range(2):
        visit(teacher.session, 7, theirs.setup, 9, DisplayOptions(), Display())
    teacher.wait()
    assert "A student's lab" in followers_see(teacher)
    assert np.array_equal(teacher.lab.learners[0].q, theirs.learners[0].q)
    assert recalled
    room.explorers = []
    assert teacher.press("space backspace").screen == before
    assert not teacher.session.autosave.work


def test_a_stray_key_or_click_does_not_end_a_poll():
    teacher = teaching("walk").press("Q")
    before = teacher.screen
    teacher.press("escape tab + i A e C ctrl+s q").click(".167")
    assert "still answering" in teacher.notice
    assert teacher.press("ctrl+l").screen == before


def test_another_question_on_a_page_that_asks_is_the_one_shown():
    teacher = teaching().press("H").choose("td").press("enter " * 6)
    teacher.press("#").choose("own").fill({"question": "Too fast?", "choices": "yes; no"})
    assert "Too fast? 1 yes 2 no" in teacher.words
    assert "1 MC 2 TD" not in teacher.words


def teaching_question(text):
    """Return a teacher on a page that asks whether TD diverges, and hides the answer."""
    Path("week.toml").write_text(f"""title = "Week 3"
        [[pages]]
        lab = {{ world = "doubling", methods = ["td0"] }}
        do = ["step 4"]
        hide = ["sums", "verdicts"]
        text = "{text}"
        choices = ["yes", "no"]
        ask = 1
        [[pages]]
        text = "It does."
    """)
    return teaching().press("H").choose("week.toml")


def test_what_a_page_hides_stays_hidden_in_a_students_lab():
    teacher = teaching_question("Does it blow up?")
    teacher.room.call_back = lambda reason: None
    for _ in range(2):
        visit(teacher.session, 7, teacher.lab.setup, 4, DisplayOptions(), Display())
        teacher.wait()
        assert "A student's lab" in followers_see(teacher)
        assert "will diverge" not in followers_see(teacher)
        assert "new V" not in followers_see(teacher)
    teacher.press("backspace pagedown")
    assert "will diverge" in followers_see(teacher)
    assert "new V" in followers_see(teacher)


def test_a_frame_drawn_while_the_page_turns_does_not_show_what_it_hid():
    teacher = teaching_question("Does it blow up?")
    dispatch.press(teacher.session, "pagedown")
    assert "will diverge" not in followers_see(teacher)
    teacher.wait()
    assert "will diverge" in followers_see(teacher)


def test_page_down_shows_the_rest_of_a_long_question_before_it_ends_the_poll():
    teacher = teaching_question(r"Think.\n" * 12 + "Does it blow up?").press("Q")
    assert "PgDn for more" in teacher.screen
    assert "PgDn" not in followers_see(teacher)
    assert "Does it blow up?" in teacher.press("pagedown").screen
    assert teacher.session.open_poll
    assert not teacher.press("pagedown").session.open_poll
    assert teacher.lesson.page == 1
