"""What a lesson's page dims and hides, and how its text is laid out."""

import json
from pathlib import Path

import numpy as np
import pytest
from student import Student

from tdlab.classroom.work import handout_of
from tdlab.errors import InputError
from tdlab.lessons.script import load_lesson
from tdlab.lessons.typesetting import typeset
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.ansi import pen
from tdlab.tui.drawing.palette import Palette, luminance
from tdlab.tui.frame import draw_frame


def write_lesson(world="gridworld", methods=(), text="Look.", do=("step 3",), **fields):
    """Write a lesson whose first page has these fields, and return the file's name."""
    lines = ['title = "Mine"', "[[pages]]", f'lab = {{ world = "{world}", methods = {json.dumps(methods)} }}']
    for name, value in {"text": text, "do": do, **fields}.items():
        lines.append(f"{name} = {json.dumps(value)}")
    lines += ["[[pages]]", 'text = "The end."']
    Path("mine.toml").write_text("\n".join(lines))
    return "mine.toml"


def student_in_lesson(*arguments, size=(80, 24), **fields):
    return Student(size=size).press("H").choose(write_lesson(*arguments, **fields))


def bright_text(student):
    """Return the screen with every dimmed cell blanked."""
    canvas = student.canvas
    canvas.glyphs[canvas.styles & s.DIMMED > 0] = ord(" ")
    return str(canvas)


@pytest.mark.parametrize(
    ("world", "methods", "name", "bright", "dimmed"),
    [
        ("gridworld", [], "returns", "return so far", "TD error"),
        ("gridworld", [], "errors", "TD error", "trace z"),
        ("gridworld", [], "traces", "trace z", "return so far"),
        ("gridworld", [], "truth", "true value", "The world"),
        ("gridworld", [], "world", "The world", "true value"),
        ("gridworld", [], "panel 2", "2 TD(0)", "1 MC"),
        ("gridworld", [], "panel 3 signal", "trace z", "estimate V"),
        ("gridworld", [], "diagram", "path", "new V("),
        ("gridworld", [], "sums", "new V(", "path"),
        ("walk", ["td0"], "estimates", "estimate V", "true value"),
        ("walk", ["td0"], "errors", "TD error", "estimate V"),
        ("doubling", ["td0"], "truth", "true value", "TD error"),
        ("cliff", ["sarsa", "q-learning"], "panel 2", "2 Q-learning", "1 SARSA"),
    ],
)
def test_only_the_named_part_stays_bright(world, methods, name, bright, dimmed):
    student = student_in_lesson(world, methods, spotlight=[name], size=(110, 36))
    assert dimmed in student.screen
    assert bright in bright_text(student)
    assert dimmed not in bright_text(student)


def test_exploring_ends_the_dimming_but_not_the_hiding():
    student = student_in_lesson(spotlight=["truth"], hide=["sums"]).press("space")
    assert bright_text(student) == student.screen
    assert "Explore as you like" in student.screen
    assert "new V(" not in student.screen


def test_nothing_is_dimmed_if_the_named_part_is_not_on_the_screen():
    student = student_in_lesson(spotlight=["curves"])
    assert bright_text(student) == student.screen


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("trace", "Page 1: Unknown part to spotlight .trace.. Did you mean .traces."),
        ("panel 4", "no panel 4"),
        ("panel 0 sums", "no panel 0"),
        ("panel 1 truth", "share the truth"),
    ],
)
def test_a_wrong_name_is_reported_when_the_lesson_loads(name, message):
    with pytest.raises(InputError, match=message):
        load_lesson(write_lesson(spotlight=[name]))


@pytest.mark.parametrize("dark", [True, False])
@pytest.mark.parametrize("depth", ["full", "256", "16", "none"])
def test_dimmed_text_looks_different_and_can_still_be_read(depth, dark):
    palette = Palette(depth, dark)
    for style in (s.TEXT, s.DIM, s.on(s.AGENT), s.on(s.HEAT + s.LEVELS), s.on(s.GOAL)):
        assert pen(palette, style | s.DIMMED) != pen(palette, style)
        darker, lighter = sorted(map(luminance, palette.colours(style | s.DIMMED)))
        assert (lighter + 0.05) / (darker + 0.05) > 2.5  # This is WCAG's contrast ratio.


@pytest.mark.parametrize(
    ("world", "methods", "hide", "spoiler"),
    [
        ("gridworld", [], "sums", "new V("),
        ("cliff", ["sarsa", "q-learning"], "sums", "new Q("),
        ("doubling", [], "verdicts", "will diverge"),
    ],
)
def test_hiding_removes_text_and_moves_nothing_else(world, methods, hide, spoiler):
    shown = student_in_lesson(world, methods, size=(110, 36))
    hidden = student_in_lesson(world, methods, size=(110, 36), hide=[hide])
    assert spoiler in shown.screen
    assert spoiler not in hidden.screen
    assert spoiler not in str(draw_frame(hidden.session, 110, 36, audience=True))
    is_written = hidden.canvas.glyphs != ord(" ")
    assert np.array_equal(hidden.canvas.glyphs[is_written], shown.canvas.glyphs[is_written])
    assert spoiler not in hidden.press("i").screen


def test_the_tour_has_the_maps_of_the_first_screen():
    student = Student()
    first_screen = student.screen.splitlines()
    maps = "\n".join(first_screen[1:16])
    assert "trace z" in maps
    assert maps in student.press("H").choose("tour").screen


def test_the_answer_is_typed_under_the_question():
    screen = student_in_lesson(text="What comes next?", ask="steps()").screen
    assert screen.index("What comes next?") < screen.index("Your guess")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("R_{t+1} + γ V(S_{t+1}) - V(S_t).", "Rₜ₊₁ + γ V(Sₜ₊₁) - V(Sₜ)."),
        ("v_π, q_*, max_a and G_{t:t+n}", "v[π], q*, maxₐ and G[t:t+n]"),
        ("γ^2 (1-λ)^{n-1} G_t^λ", "γ^2 (1-λ)^(n-1) Gₜ^λ"),
        ("max_steps, my_f and a_b.py", "max_steps, my_f and a_b.py"),
    ],
)
def test_subscripts_are_typeset(text, expected):
    assert typeset(text) == expected


def test_subscripts_and_placeholders_share_a_text():
    student = student_in_lesson(text="R_{t-1} after {steps()} steps is R_{steps()}.")
    assert "Rₜ₋₁ after 3 steps is R₃." in student.screen
    assert Palette(ascii=True).spell("Rₜ₋₁") == "Rt-1"


def test_an_equation_moves_whole_to_the_next_line():
    equation = "Q(s, a) ← Q(s, a) + α δ"
    student = student_in_lesson(text="word " * 13 + equation)
    assert f"\n {equation}" in student.screen


def test_only_the_students_own_moves_are_called_theirs():
    student = student_in_lesson("walk", ["td0"], do=["drive left"], size=(110, 36))
    assert "chosen by the lesson" in student.screen
    assert "driven by you" not in student.screen
    assert "driven by you" in student.press("right").screen
    student.press("enter escape")
    assert student.lesson is None
    assert "driven by you" not in student.screen


def test_a_students_own_copy_hides_and_dims_the_same_parts():
    teacher = student_in_lesson(spotlight=["truth"], hide=["sums"])
    student = Student.from_handout(handout_of(teacher.session))
    assert "true value" in bright_text(student)
    assert "TD error" not in bright_text(student)
    assert "new V(" not in student.screen
