import re

import numpy as np
import pytest
from emulator import Glass
from helpers import table_world
from hypothesis import given
from hypothesis import strategies as st
from student import Student

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.ansi import encode
from tdlab.tui.drawing.axes import Axis, Span
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.numbers import brief, figure, in_width, rounded
from tdlab.tui.drawing.palette import Palette, depth_of, luminance
from tdlab.tui.drawing.plot import Line, draw_plot
from tdlab.tui.drawing.tile_numbers import tile_number
from tdlab.tui.drawing.tiles import Tiles, draw_tiles
from tdlab.tui.drawing.window import Window


def test_a_stream_of_differences_equals_the_last_frame():
    student, glass, shown = Student(), Glass(), None
    for key in ["space", "e", "A", "v", "?", "escape", "b", "t", "2"]:
        canvas = student.press(key).canvas
        glass.feed(encode(Palette(), canvas, shown).encode())
        shown = canvas
    whole = Glass()
    whole.feed(encode(Palette(), shown).encode())
    assert glass.text == str(shown)
    assert glass.cells == whole.cells
    assert encode(Palette(), shown, shown) == ""


@pytest.mark.parametrize("depth", ["full", "256"])
@pytest.mark.parametrize("dark", [True, False])
def test_text_is_readable_on_every_colour(depth, dark):
    papers = [*range(s.HEAT - s.LEVELS, s.HEAT + s.LEVELS + 1), *range(s.GLOW, s.GLOW + s.LEVELS + 1)]
    papers += [*range(s.GREY, s.GREY + s.LEVELS + 1), s.AGENT, s.CREDIT, s.REWARD, s.CHOSEN, s.LINE]
    inks = [s.TEXT, s.DIM, s.FAINT, s.CREDIT_TEXT, s.REWARD, s.NEGATIVE, s.CHOSEN, s.WARNING, *s.SERIES]
    on_grey = [s.on(paper) | ink for paper in (s.TILE, s.BAR) for ink in (s.DIM, s.CREDIT_TEXT)]
    for style in (*map(s.on, papers), *inks, *on_grey):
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


def test_a_combining_mark_stays_with_its_letter():
    canvas, glass = Canvas(6, 1), Glass(6, 1)
    assert canvas.write(0, 0, "x\u0304 x") == 3
    glass.feed(encode(Palette(), canvas).encode())
    assert [cell.data for cell in glass.cells[0][:3]] == ["x\u0304", " ", "x"]


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e6), st.integers(8, 150))
def test_ticks_are_even_cover_the_data_and_lie_where_their_values_do(low, extent, cells):
    axis = Axis.fitted(Span(low, low + max(extent, abs(low) * 1e-6)), cells, 2)
    ticks, slack = np.array(axis.ticks), 1e-6 * max(extent, abs(low))
    assert axis.cells <= cells
    assert ticks[0] <= low + slack and low + extent <= ticks[-1] + slack
    assert axis.place(ticks) == pytest.approx(0.5 + axis.apart * np.arange(len(ticks)), abs=1e-3)


def test_curves_keep_their_colours_and_say_when_they_coincide():
    x, canvas = np.arange(10.0), Canvas(60, 14)
    lines = [
        Line(x, y, s.series(i), name) for i, (y, name) in enumerate([(x, "up"), (x, "too"), (0 * x, "flat")])
    ]
    draw_plot(canvas, canvas.area, lines, Span(0, 9, whole=True), Span(0, 9))
    assert "up = too" in str(canvas)
    dots = canvas.glyphs >> 8 == 0x28
    assert set(canvas.styles[:6][dots[:6]]) == {s.series(0)}
    assert set(canvas.styles[:, 30:][dots[:, 30:]]) == {s.series(0), s.series(2)}


@given(st.floats(-1e12, 1e12), st.integers(2, 8), st.integers(0, 4))
def test_a_number_never_outgrows_its_cell(value, width, decimals):
    assert len(in_width(value, width, decimals)) <= width


def test_numbers_are_lean_and_honest():
    assert [in_width(v, 4, 2) for v in (-0.04, -0.001, 1, -14, 65104)] == [
        "-.04",
        "-.00",
        "1.00",
        "-14",
        "65k",
    ]
    assert [figure(v) for v in (0.096, 2e-6, float("inf"))] == [".096", "2.0e-6", "diverged"]


@given(st.floats(-1e6, -1e-9), st.integers(2, 8), st.integers(0, 4))
def test_a_negative_number_keeps_its_sign(value, width, decimals):
    assert in_width(value, width, decimals)[0] in "-<"
    assert brief(rounded(value, decimals))[0] == "-"


def test_a_narrow_tile_keeps_the_sign_of_a_small_value_but_not_of_a_rounding_error():
    assert [tile_number(value, 3, 2) for value in (-0.049, 0.049, -1e-17)] == ["-.0", ".05", ".00"]


def test_an_action_that_is_a_digit_does_not_run_into_a_state_or_a_value():
    world = table_world(*((s, a, to, 1, 1) for s, to in (("48", "7"), ("7", "48")) for a in "01"), start="48")
    student = Student(world, "q-learning", gamma=0.5, steps=9)
    prediction = Student(world, "td0", gamma=0.5, steps=9)
    assert re.search(r"s48:[01] s7:[01] ", prediction.screen)
    assert not re.search(r"s48\d", student.screen + prediction.screen)
    assert not re.search(r"(?<![\d.])[01]0 ", student.press("z").screen.split("─ The agent")[0])


@pytest.mark.parametrize(
    ("world", "keys"), [("gridworld", ""), ("gridworld", "z"), ("walk", ""), ("walk", "i")]
)
def test_a_heading_shows_epsilon_as_it_has_decayed(world, keys):
    student = Student(world, "sarsa:epsilon=1,decay=1", size=(120, 36))
    assert "ε=1 " in student.screen
    student.lab.run(episodes=19)
    assert "ε=.05 " in student.press(keys).screen
    assert "ε=1 " not in student.screen


def test_a_cached_map_is_redrawn_after_any_change_to_its_tiles():
    window = Window.around(Student("gridworld").lab.world.layout, 0, 20, 6, 5, 2)
    tiles = Tiles.plain(window)

    def drawn():
        canvas = Canvas(20, 6)
        draw_tiles(canvas, 0, 0, window, tiles)
        return canvas.glyphs.tobytes() + canvas.styles.tobytes()

    pictures = [drawn()]
    tiles.colours[0] = s.GOAL
    pictures.append(drawn())
    tiles.inks[0] = s.BOLD
    pictures.append(drawn())
    tiles.shades = np.ones(len(window.states), np.int64)
    pictures.append(drawn())
    tiles.put(window, 0, "x")
    pictures.append(drawn())
    assert len(set(pictures)) == len(pictures)


def test_pasted_text_is_cut_at_the_edge_and_does_not_spill_into_the_next_row():
    canvas = Canvas(4, 2)
    canvas.paste_text(2, 0, "abcd", s.BOLD)
    canvas.paste_text(-1, 1, "abcd", s.BOLD)
    assert str(canvas) == "  ab\n"
