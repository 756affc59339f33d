"""Makes screenshots/ from the real app in a pty, and docs/figures/ from the real command."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib
from emulator import TDLAB, Program
from PIL import Image, ImageDraw, ImageFont

from tdlab.experiments.figures import FIGURES

ROOT = Path(__file__).parent.parent
WIDE, TALL = 10, 20
FONTS = [
    ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"DejaVuSansMono{weight}.ttf"), 16)
    for weight in ("", "-Bold")
]
ARMS = {
    "─": "lr",
    "│": "ud",
    "┌": "dr",
    "┐": "dl",
    "└": "ur",
    "┘": "ul",
    "├": "udr",
    "┤": "udl",
    "┬": "lrd",
    "┴": "lru",
    "┼": "lrud",
    "╯": "ul",
}
# Left, top, right and bottom, in eighths of a cell. A font's own blocks leave seams.
BLOCKS = {block: (0, 8 - eighths, 8, 8) for eighths, block in enumerate("▁▂▃▄▅▆▇█", 1)}
BLOCKS |= {"▀": (0, 0, 8, 4), "▌": (0, 0, 4, 8), "▐": (4, 0, 8, 8)}

# Name, caption, command, size, keys, and what the screen must say before the picture is taken.
GALLERY = [
    ("simulator", "The simulator at 80×24", "--steps 95", (80, 24), "", "step"),
    ("large", "A larger terminal, light", "--steps 95 --theme light", (160, 48), "", "step"),
    ("beats", "A step, beat by beat: MC's return runs back", "--steps 95", (100, 30), "> " * 6, "runs back"),
    (
        "corridor",
        "A corridor, as bars beside the truth",
        "open corridor --alpha 0.3 --steps 43",
        (100, 32),
        "",
        "step",
    ),
    (
        "zoom",
        "Zoom: the value of each action",
        "open gridworld -m q-learning:alpha=0.2,epsilon=0.3 --seed 1 --steps 1465",
        (80, 24),
        "z",
        "each action",
    ),
    (
        "dyna",
        "Dyna-Q: real and planned updates",
        "open maze -m dyna-q:planning=20 --seed 1 --steps 1500",
        (100, 30),
        "e e space space",
        "planned",
    ),
    (
        "actor-critic",
        "Actor-critic: one δ, two updates",
        "open gridworld -m actor-critic --steps 4000",
        (120, 36),
        "z",
        "chance of each",
    ),
    (
        "triad",
        "The deadly triad, and each cause removed",
        "open doubling --steps 141",
        (120, 36),
        "",
        "diverges",
    ),
    ("features", "A table beside ten groups", "open walk1000 --steps 30018", (140, 40), "", "settles"),
    (
        "off-policy",
        "Off-policy: a ratio of 0 cuts the credit",
        "open gridworld --policy optimal --behaviour optimal:epsilon=0.5 --steps 40",
        (100, 30),
        "",
        "cut by",
    ),
    ("inspector", "Inspecting a state", "open walk", (100, 30), "e " * 12 + "i left", "Trace z"),
    ("targets", "Targets from a state", "open walk --init true", (100, 30), "T", "variance"),
    ("forward", "Forward and backward views", "", (100, 30), "e e e e e F", "totals agree"),
    ("compare", "Many runs", "open walk -m mc -m td0", (160, 30), "c", r"ratio 1 / 2(?s:.*)esc back"),
    (
        "cliff",
        "SARSA and Q-learning, with their routes",
        "open cliff --seed 1 --steps 12000",
        (150, 40),
        "v",
        "route: 13",
    ),
    (
        "chain",
        "A world with no map",
        "open examples/student.toml",
        (100, 26),
        "e " * 9 + "space space",
        "episode 10",
    ),
    (
        "editor",
        "The map editor",
        "open maze",
        (100, 26),
        "E down down down down right right # right right",
        "not saved",
    ),
    ("asking", "A file that needs a word", "open examples/maze.txt", (80, 24), "", "2 walls"),
    (
        "own-method",
        "Your own method, at the first step that it gets wrong",
        "open walk --gamma 0.5 --alpha 0.5 -m examples/my_td0_wrong.py -m td0",
        (100, 28),
        "!",
        "they part",
    ),
    ("lesson", "A lesson", "lesson traces", (130, 30), "enter . 2 5 enter", "Right"),
    ("help", "The help's first screen", "", (80, 24), "?", "Ten keys"),
    ("join", "The join code", "host --port 0 --code 4821-9035", (80, 24), "J", "SHA256"),
]


def photograph(screen):
    image = Image.new("RGB", (screen.columns * WIDE, screen.lines * TALL))
    pen = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell, x, y = screen.buffer[row][column], column * WIDE, row * TALL
            ink, paper = (
                f"#{'808080' if c == 'default' else c}"
                for c in (cell.fg, cell.bg)[:: -1 if cell.reverse else 1]
            )
            pen.rectangle((x, y, x + WIDE, y + TALL), paper)
            middle = x + WIDE // 2, y + TALL // 2
            ends = {
                "l": (x, middle[1]),
                "r": (x + WIDE, middle[1]),
                "u": (middle[0], y),
                "d": (middle[0], y + TALL),
            }
            if cell.data in ARMS:
                for arm in ARMS[cell.data]:
                    pen.line((middle, ends[arm]), ink)
            elif cell.data in BLOCKS:
                left, top, right, bottom = BLOCKS[cell.data]
                corners = (
                    x + left * WIDE // 8,
                    y + top * TALL // 8,
                    x + right * WIDE // 8,
                    y + bottom * TALL // 8,
                )
                pen.rectangle(corners, ink)
            elif cell.data and ord(cell.data[0]) >> 8 == 0x28:
                for place, bit in enumerate((0, 3, 1, 4, 2, 5, 6, 7)):
                    if ord(cell.data[0]) & 1 << bit:
                        left, top = x + 1 + place % 2 * 5, y + 1 + place // 2 * 5
                        pen.ellipse((left, top, left + 3, top + 3), ink)
            else:
                pen.text((x, y), cell.data, ink, FONTS[cell.bold])
            if cell.underscore:
                pen.line((x, y + TALL - 2, x + WIDE, y + TALL - 2), ink)
    return image


def opened(command, size):
    app = Program([*TDLAB, *command.split()], *size, cwd=ROOT, COLORTERM="truecolor")
    app.expect("paused")
    app.settle(0.5)
    return app


def record(path):
    """Two episodes, with each frame of their motion."""
    with opened("--seed 2", (100, 28)) as app:
        frames, durations = [photograph(app.screen)], [1500]
        for key, pause in [("space", 900)] * 16 + [("e", 250)] * 12:
            app.type(key)
            sent = []
            while data := app.take(0.3):
                sent.append(data + b"".join(iter(lambda: app.take(0.004), b"")))
            for data in sent:
                app.feed(data)
                frames.append(photograph(app.screen))
                durations.append(40)
            durations[-1] = pause
    durations[-1] = 3000
    sample = Image.new("RGB", (frames[0].width, 2 * frames[0].height))
    sample.paste(frames[len(frames) // 2])
    sample.paste(frames[-1], (0, frames[0].height))
    colours = sample.quantize(
        255, Image.Quantize.FASTOCTREE
    )  # one palette for all, so that a frame stores only what has changed
    first, *rest = (frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


def main(only):
    """Every picture, or only those named."""
    folder, page = (
        ROOT / "screenshots",
        ["# Gallery\n\n`uv run python tools/screenshots.py` makes these from the real app."],
    )
    for name, caption, command, size, keys, awaited in GALLERY:
        page.append(f"## {caption}\n\n![{caption}]({name}.png)")
        if only and name not in only:
            continue
        with opened(command, size) as app:
            app.type(*keys.split())
            app.expect(awaited)
            app.settle(1.0, 30)
            photograph(app.screen).quantize(255).save(folder / f"{name}.png", optimize=True)
    (folder / "README.md").write_text("\n\n".join(page) + "\n", "utf-8")

    if not only or "stepping" in only:
        record(folder / "stepping.gif")

    (ROOT / "docs/figures").mkdir(exist_ok=True)
    for name in (name for name in FIGURES if not only or name in only):
        plot = ROOT / f"docs/figures/{name}.png"
        subprocess.run([*TDLAB, "figure", name, "--plot", plot], check=True, capture_output=True)
        Image.open(plot).convert("RGB").quantize(128).save(plot, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        os.environ["XDG_DATA_HOME"] = data
        main(sys.argv[1:])
