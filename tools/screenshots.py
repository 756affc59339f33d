"""Makes screenshots/ from the real app in a pty, and docs/figures/ from the real command."""

import os
import subprocess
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
}

# Name, caption, command, size, keys, and what the screen must say before the picture is taken.
GALLERY = [
    ("simulator", "The simulator at 80×24", "", (80, 24), "e e e e e e space space space", "step"),
    (
        "large",
        "A larger terminal, light",
        "open frozenlake --policy optimal --theme light",
        (160, 48),
        "e " * 40 + "space " * 9,
        "episode 41",
    ),
    (
        "corridor",
        "A corridor, with bars against the truth",
        "open corridor",
        (120, 40),
        "e " * 9 + "space " * 4,
        "episode 10",
    ),
    ("inspector", "Inspecting a state", "open walk", (100, 30), "e " * 12 + "i left", "returns"),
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
    ("lesson", "A lesson", "lesson traces", (130, 30), "enter . 2 5 enter", "Right"),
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


def main():
    folder, page = (
        ROOT / "screenshots",
        ["# Gallery\n\n`uv run python tools/screenshots.py` makes these from the real app."],
    )
    for name, caption, command, size, keys, awaited in GALLERY:
        with opened(command, size) as app:
            app.type(*keys.split())
            app.expect(awaited)
            app.settle(1.0, 30)
            photograph(app.screen).quantize(255).save(folder / f"{name}.png", optimize=True)
        page.append(f"## {caption}\n\n![{caption}]({name}.png)")
    (folder / "README.md").write_text("\n\n".join(page) + "\n", "utf-8")

    with opened("--seed 2", (104, 28)) as app:
        frames = [photograph(app.screen)]
        for key in ["space"] * 13 + ["e"] * 14:
            app.type(key)
            app.settle()
            frames.append(photograph(app.screen))
    durations = [1200] + [800] * 13 + [250] * 13 + [2500]
    frames[0].save(
        folder / "stepping.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )

    (ROOT / "docs/figures").mkdir(exist_ok=True)
    for name in FIGURES:
        plot = ROOT / f"docs/figures/{name}.png"
        subprocess.run([*TDLAB, "figure", name, "--plot", plot], check=True, capture_output=True)
        Image.open(plot).convert("RGB").quantize(128).save(plot, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        os.environ["XDG_DATA_HOME"] = data
        main()
