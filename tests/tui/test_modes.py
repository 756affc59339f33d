"""How modes nest and end, and the rule that only the session changes its own state."""

import ast
from pathlib import Path

import pytest
from student import Student

from tdlab.tui.modes.poll import POLL_IS_OPEN
from tdlab.tui.session.classroom import Classroom

ROOT = Path(__file__).parents[2]


def modes_of(student):
    return [type(mode).__name__ for mode in student.session.modes]


def teacher():
    student = Student("corridor", ["td0"], init=1)
    student.session.host(Classroom("ssh", "1", "SHA256", True))
    return student


@pytest.mark.parametrize(
    ("keys", "active"),
    [
        ("", "Exploring"),
        ("h space", "Predicting"),
        ("h space 5 t ? escape", "Predicting"),
        ("h space space", "Exploring"),
        ("h space b", "Exploring"),
        ("h space >", "SlowStep"),
        ("> > d", "SlowStep"),
        ("> space", "Exploring"),
        ("Q", "Polling"),
        ("Q b w r", "Polling"),
        ("Q space", "Exploring"),
        ("Q >", "SlowStep"),
    ],
)
def test_keys_enter_and_end_modes(keys, active):
    assert modes_of(teacher().press(keys))[0] == active


def test_a_poll_sits_on_a_prediction_inside_a_lesson_and_revealing_ends_both():
    student = teacher().press("H").choose("tour").press("Q")
    assert modes_of(student) == ["Polling", "Predicting", "TakingLesson", "Exploring"]
    assert student.press("b").notice == POLL_IS_OPEN
    assert modes_of(student.press("space")) == ["TakingLesson", "Exploring"]
    assert student.session.classroom.poll.revealed


def test_a_slow_step_cannot_move_the_lab_under_a_poll_that_is_not_about_that_step():
    student = teacher().press("#").choose("own").fill({"question": "Up?", "choices": "yes; no"})
    assert (student.press(">").notice, student.lab.steps) == (POLL_IS_OPEN, 0)


def assignments_to_session(source):
    """Return the targets such as `session.x` or `self.session.options.x` that some code assigns to."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            owners = ast.unparse(node.value).split(".")
            if {"session", "_session", "classroom", "options"} & set(owners[-2:]) and owners != ["options"]:
                found.append(ast.unparse(node))
    return found


def test_nothing_outside_the_session_package_assigns_to_its_fields():
    assert assignments_to_session("self.session.options.dark=1") == ["self.session.options.dark"]
    folders = ("tui", "tdlab/classroom", "tdlab/cli")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    outside = [path for path in files if path.parent != ROOT / "tui/session"]
    found = {path.name: assignments_to_session(path.read_text("utf-8")) for path in outside}
    assert {name: targets for name, targets in found.items() if targets} == {}
