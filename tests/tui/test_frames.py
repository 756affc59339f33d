"""A few whole frames, kept as text and as colours. `pytest --remake-frames` rewrites them: read the diff."""

from pathlib import Path

import pytest
from student import Student

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.palette import Palette

FRAMES = {
    "gridworld": lambda: Student(steps=95),
    "gridworld-large": lambda: Student(steps=95, size=(120, 36)),
    "corridor": lambda: Student("corridor", alpha=0.3, steps=43),
    "cliff": lambda: Student("cliff", steps=3000),
    "zoom": lambda: Student("gridworld", "q-learning:alpha=0.2,epsilon=0.3", seed=1, steps=1465).press("z"),
    "beat": lambda: Student(steps=94).press("> > >"),
}
LETTERS = {s.BACK: " ", s.AGENT: "W", s.CREDIT: "V", s.REWARD: "G", s.CHOSEN: "B"}


def letter(paper):
    """A paper's meaning: + and - for values, z for credit, and a dot for any grey."""
    if s.HEAT - s.LEVELS <= paper <= s.HEAT + s.LEVELS and paper != s.HEAT:
        return "+" if paper > s.HEAT else "-"
    return "z" if s.GLOW < paper < s.GREY else LETTERS.get(paper, ".")


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_is_as_it_was_when_last_looked_at(name, request):
    canvas, path = FRAMES[name]().canvas, Path(__file__).parent / "frames" / f"{name}.txt"
    text = [Palette("none").spell("".join(map(chr, row))) for row in canvas.glyphs]
    papers = ["".join(map(letter, row)) for row in (canvas.styles & s.PAPER_BITS) >> 8]
    frame = "".join(f"{line.rstrip()}\n" for line in (*text, "", *papers))
    if request.config.getoption("--remake-frames"):
        path.write_text(frame, "utf-8")
    assert frame == path.read_text("utf-8")
