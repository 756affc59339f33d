import pytest
from emulator import Glass
from helpers import Student
from hypothesis import given
from hypothesis import strategies as st

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.ansi import encode
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.numbers import figure, in_width
from tdlab.tui.drawing.palette import Palette, depth_of, luminance


def test_a_stream_of_differences_equals_the_last_frame():
    student, glass, shown = Student(), Glass(), None
    for key in ["space", "e", "A", "v", "?", "escape", "b", "t", "2"]:
        canvas = student.press(key).canvas
        glass.feed(encode(Palette(), canvas, shown).encode())
        shown = canvas
    whole = Glass()
    whole.feed(encode(Palette(), shown).encode())
    assert glass.text == str(shown)
    assert all(glass.screen.buffer[y][x] == whole.screen.buffer[y][x] for y in range(24) for x in range(80))
    assert encode(Palette(), shown, shown) == ""


@pytest.mark.parametrize("depth", ["full", "256"])
@pytest.mark.parametrize("dark", [True, False])
def test_text_is_readable_on_every_colour(depth, dark):
    heats = [s.HEAT + (level << 8) for level in range(-s.LEVELS, s.LEVELS + 1)]
    glows = [s.GLOW + (level << 8) for level in range(s.LEVELS + 1)]
    inks = [s.TEXT, s.DIM, s.KEY, s.BAD, *s.SERIES]
    for style in (*heats, *glows, *inks, s.AGENT, s.PRIZE, s.PERIL, s.CHOSEN, s.BAR | s.DIM):
        low, high = sorted(map(luminance, Palette(depth, dark).colours(style)))
        assert (high + 0.05) / (low + 0.05) >= 4.5, hex(style)


def test_depth_follows_the_environment():
    assert depth_of({"TERM": "xterm-256color"}) == "256"
    assert depth_of({"TERM": "xterm"}) == "16"
    assert depth_of({"TERM": "xterm", "COLORTERM": "truecolor"}) == "full"
    assert depth_of({"TERM": "xterm-256color", "NO_COLOR": "1"}) == "none"


def test_outside_text_cannot_reach_the_terminal_and_wide_text_keeps_its_place():
    canvas = Canvas(12, 1)
    assert canvas.write(0, 0, "\x1b[2J家e\u0301") == 7
    assert str(canvas) == "?[2J家é"


@given(st.floats(-1e12, 1e12), st.integers(2, 8), st.integers(0, 4))
def test_a_number_never_outgrows_its_cell(value, width, decimals):
    assert len(in_width(value, width, decimals)) <= width


def test_numbers_are_lean_and_honest():
    assert [in_width(v, 4, 2) for v in (-0.04, -0.001, 1, -14, 65104)] == [
        "-.04",
        ".00",
        "1.00",
        "-14",
        "65k",
    ]
    assert [figure(v) for v in (0.096, 2e-6, float("inf"))] == [".096", "2.0e-6", "diverged"]
