"""Pictures of the screen, saved by `tdlab picture` or by ctrl+g, and the plots of `tdlab run`."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from student import Student

from tdlab import InputError
from tdlab.cli.picture import VIEWS
from tdlab.tui.drawing import styles
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.raster import write_png
from tdlab.tui.drawing.shapes import CELL_HEIGHT, CELL_WIDTH, shapes_of


def svg_text_elements(path):
    return list(ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text"))


def svg_strings(path):
    return [element.text or "" for element in svg_text_elements(path)]


def svg_as_lines(path, width, height):
    """Return the lines of a screen of this size, rebuilt from the positions of an SVG's text."""
    rows = [[" "] * width for _ in range(height)]
    for element in svg_text_elements(path):
        column = int(element.get("x")) // CELL_WIDTH
        row = int(float(element.get("y"))) // CELL_HEIGHT
        rows[row][column : column + len(element.text)] = element.text
    return ["".join(row).rstrip() for row in rows]


def without_shapes(line):
    """Return the line with spaces for its box and block characters, which an SVG draws as shapes."""
    return "".join(character if shapes_of(character) is None else " " for character in line).rstrip()


@pytest.mark.parametrize("view", [view for view in VIEWS if view not in ("help", "editor", "compare")])
def test_an_svg_has_the_screens_text_in_its_places(tdlab, view):
    tdlab(f"picture walk --steps 30 --view {view} --size 100x30 --footer --out view.svg")
    student = Student("walk", steps=30, size=(100, 30)).press(VIEWS[view] + " ctrl+l")
    expected_lines = [without_shapes(line) for line in student.screen.split("\n")]
    assert svg_as_lines("view.svg", width=100, height=30) == expected_lines


def test_a_picture_gives_the_footers_row_to_the_page_and_keeps_its_size(tdlab):
    tdlab("picture walk --steps 30 --size 80x23 --out slide.svg")
    tdlab("picture walk --steps 30 --size 80x24 --footer --out screen.svg")
    Student("walk", steps=30).press("ctrl+g").fill({"file": "app.svg", "size": "80x23"})
    header, *page, footer = svg_as_lines("screen.svg", width=80, height=24)
    slide_header, *slide_page = svg_as_lines("slide.svg", width=80, height=23)
    assert "space step" in footer
    assert slide_page == page
    assert slide_header.split() == header.removesuffix("? help").split()
    assert svg_as_lines("app.svg", width=80, height=23) == [slide_header, *slide_page]
    assert ElementTree.parse("slide.svg").getroot().get("height") == str(23 * CELL_HEIGHT)


def test_a_comparison_is_drawn_once_it_is_complete_and_names_stay_text(tdlab):
    Path("log.csv").write_text("state,reward,next_state,done\n<b>&x,1,end,1\n")
    tdlab("picture log.csv --out names.svg")
    assert any("<b>&x" in text for text in svg_strings("names.svg"))
    tdlab("picture driving -m td0 --view compare --out runs.svg")
    words = " ".join(svg_strings("runs.svg"))
    assert "100 runs" in words
    assert "done" not in words


def test_box_and_block_characters_join_up_in_a_png():
    canvas = Canvas(3, 4)
    canvas.lines(canvas.area, [[(line, styles.AGENT)] for line in ("┌─┐", "│ │", "└─┘", "███")])
    with open("box.png", "wb") as file:
        write_png(canvas, Palette("full"), file)
    is_drawn = np.asarray(Image.open("box.png").convert("L")) == 255  # by row and column of pixels
    assert is_drawn[18, 8:50].all()  # the top of the box
    assert is_drawn[98, 8:50].all()  # its bottom
    assert is_drawn[18:100, 8].all()  # its left side
    assert is_drawn[18:100, 48].all()  # its right side
    assert not is_drawn[22:96, 12:46].any()  # its inside
    assert is_drawn[120:].all()  # the row of blocks


def test_a_gif_has_a_frame_for_each_step_and_its_last_matches_the_png(tdlab):
    tdlab("picture walk --steps 3 --frames 4 --size 80x24 --theme light --out run.gif")
    tdlab("picture walk --steps 2 --keys space*4 --size 80x24 --theme light --out last.png")
    gif = Image.open("run.gif")
    png = Image.open("last.png")
    assert gif.n_frames == 4
    assert gif.size == (800, 480)
    assert png.size == (1600, 960)

    # Letters are shaped differently at the two sizes, so each cell's mean brightness is compared.
    expected_cells = np.asarray(png.convert("L").reduce((20, 40)), float)
    worst_differences = []
    for frame in range(4):
        gif.seek(frame)
        cells = np.asarray(gif.convert("L").reduce((10, 20)), float)
        worst_differences.append(np.abs(cells - expected_cells).max())
    assert [difference < 20 for difference in worst_differences] == [False, False, False, True]

    tdlab("picture walk --frames 3 --motion --size 80x24 --out moving.gif")
    assert Image.open("moving.gif").n_frames > 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out x.jpg", "must end in"),
        ("--out no/x.png", "no such folder"),
        ("--out x.png --frames 3", "Only a GIF"),
        ("--out x.png --size 9999x2", "columns by rows"),
        ("--out x.gif --frames 400 --size 400x120", "up to 52 steps"),
        ("--out x.png --view inspecter", "Did you mean 'inspector'"),
        ("--out x.png --keys m", "opens a dialog"),
        ("--out x.png --keys ctrl+s", "does nothing there"),
        ("--out x.gif --view help", "does not change"),
    ],
)
def test_a_bad_option_is_reported_and_no_picture_is_written(tdlab, options, message):
    assert message in tdlab(f"picture {options}", status=2)
    assert not list(Path().glob("x.*"))


def test_ctrl_g_saves_what_is_on_the_screen_and_leaves_the_lab_as_it_was():
    student = Student("walk", steps=5).press("h space")
    before = student.screen
    student.press("ctrl+g").fill({"file": "asked.svg"})
    assert any(text.startswith("What is V(") for text in svg_strings("asked.svg"))
    assert student.press("ctrl+l").screen == before
    with pytest.raises(InputError, match="theme"):
        student.press("ctrl+g").fill({"theme": "pink"})
    student.press("space ctrl+g").fill({"file": "steps.gif", "frames": "3", "theme": "light"})
    assert Image.open("steps.gif").n_frames == 3
    assert student.lab.steps == 6
    assert student.notice == "Saved steps.gif."


def test_a_run_is_plotted_with_its_estimates_and_route(tdlab):
    printed = tdlab("run cliff -m q-learning:alpha=0.5 --episodes 300 --plot cliff.svg")
    words = " ".join(svg_strings("cliff.svg"))
    assert "route: 13 steps" in printed
    assert "route of 13 steps" in words
    assert words.count("-13") >= 2  # The start state's true value and its estimate are both shown.
    for world in ("walk", "blackjack", "driving"):
        tdlab(f"run {world} -m td0 --episodes 3 --plot {world}.svg")
        assert any("TD(0)" in text for text in svg_strings(f"{world}.svg"))
