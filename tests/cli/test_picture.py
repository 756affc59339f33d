"""Pictures of the screen, from the command and from the key; and plots of a run."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from student import Student

from tdlab import InputError
from tdlab.cli.picture import VIEWS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.raster import write_png
from tdlab.tui.drawing.shapes import TALL, WIDE, shapes_of


def texts(path):
    return list(ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text"))


def as_text(path, size):
    rows = [[" "] * size[0] for _ in range(size[1])]
    for text in texts(path):
        x = int(text.get("x")) // WIDE
        rows[int(float(text.get("y"))) // TALL][x : x + len(text.text)] = text.text
    return ["".join(row).rstrip() for row in rows]


@pytest.mark.parametrize("view", [view for view in VIEWS if view not in ("help", "editor", "compare")])
def test_an_svg_has_the_screens_text_in_its_places(tdlab, view):
    tdlab(f"picture walk --steps 30 --view {view} --size 100x30 --out view.svg")
    student = Student("walk", steps=30, size=(100, 30)).press(VIEWS[view] + " ctrl+l")
    lines = [
        "".join(" " if shapes_of(c) is not None else c for c in line) for line in student.screen.split("\n")
    ]
    assert as_text("view.svg", (100, 30)) == [line.rstrip() for line in lines]


def test_a_comparison_is_drawn_once_it_is_complete_and_names_stay_text(tdlab):
    Path("log.csv").write_text("state,reward,next_state,done\n<b>&x,1,end,1\n")
    tdlab("picture log.csv --out names.svg")
    assert any("<b>&x" in text.text for text in texts("names.svg"))
    tdlab("picture driving -m td0 --view compare --out runs.svg")
    words = " ".join(text.text for text in texts("runs.svg"))
    assert "100 runs" in words and "done" not in words


def test_blocks_and_lines_meet():
    canvas = Canvas(3, 4)
    canvas.lines(canvas.area, [[(line, s.AGENT)] for line in ("┌─┐", "│ │", "└─┘", "███")])
    with open("box.png", "wb") as file:
        write_png(canvas, Palette("full"), file)
    ink = np.asarray(Image.open("box.png").convert("L")) == 255
    assert ink[18, 8:50].all() and ink[98, 8:50].all() and ink[18:100, 8].all() and ink[18:100, 48].all()
    assert ink[120:].all()
    assert not ink[22:96, 12:46].any()


def test_a_gif_has_a_frame_for_each_step_as_the_png_has_it(tdlab):
    tdlab("picture walk --steps 3 --frames 4 --size 80x24 --theme light --out run.gif")
    tdlab("picture walk --steps 2 --keys space*4 --size 80x24 --theme light --out last.png")
    gif, png = Image.open("run.gif"), Image.open("last.png")
    assert (gif.n_frames, gif.size, png.size) == (4, (800, 480), (1600, 960))
    misses = []
    for frame in range(4):
        gif.seek(frame)
        misses.append(
            np.abs(np.asarray(gif.convert("L"), float) - np.asarray(png.convert("L").reduce(2))).mean()
        )
    assert np.argmin(misses) == 3 and misses[3] < 5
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
def test_a_mistake_writes_nothing(tdlab, options, message):
    assert message in tdlab(f"picture {options}", status=2)
    assert not list(Path().glob("x.*"))


def test_the_key_saves_what_is_on_the_screen_and_leaves_the_lab_as_it_was():
    student = Student("walk", steps=5).press("h space")
    before = student.screen
    student.press("ctrl+g").fill({"file": "asked.svg"})
    assert any(text.text.startswith("What is V(") for text in texts("asked.svg"))
    assert student.press("ctrl+l").screen == before
    with pytest.raises(InputError, match="theme"):
        student.press("ctrl+g").fill({"theme": "pink"})
    student.press("space ctrl+g").fill({"file": "steps.gif", "frames": "3", "theme": "light"})
    assert (Image.open("steps.gif").n_frames, student.lab.steps, student.notice) == (3, 6, "Saved steps.gif.")


def test_a_run_is_plotted_with_its_estimates_and_route(tdlab):
    printed = tdlab("run cliff -m q-learning:alpha=0.5 --episodes 300 --plot cliff.svg")
    words = " ".join(text.text or "" for text in texts("cliff.svg"))
    assert re.search("route: 13 steps", printed) and "route of 13 steps" in words
    assert words.count("-13") >= 2  # from the start, in truth and as learned
    for world in ("walk", "blackjack", "driving"):
        tdlab(f"run {world} -m td0 --episodes 3 --plot {world}.svg")
        assert any("TD(0)" in (text.text or "") for text in texts(f"{world}.svg"))
