"""Makes screenshots/ with `tdlab picture`, and docs/figures/ with `--plot`. Give names to make only those."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from emulator import TDLAB, Program
from guests import CODE, Guest
from PIL import Image

from tdlab.experiments.figures import FIGURES

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "screenshots"
PROGRAM = "examples/train_sarsa.py"
CHECKED_RUN = "RUN"

# File, caption, and the options of `tdlab picture`.
GALLERY = [
    ("stepping.gif", "Stepping, with motion", "--seed 2 --frames 24 --motion --size 100x28"),
    ("simulator.png", "The simulator at 80×24", "--steps 95 --size 80x24"),
    ("large.png", "A larger terminal, light", "--steps 95 --theme light --size 160x48"),
    ("beats.png", "Beat by beat: MC's return runs back", "--steps 95 --keys '> > > > > >' --size 100x30"),
    ("corridor.png", "A corridor, as bars beside the truth", "corridor --alpha 0.3 --steps 43 --size 100x32"),
    (
        "zoom.png",
        "Zoom: the value of each action",
        "gridworld -m q-learning:alpha=0.2,epsilon=0.3 --seed 1 --steps 1465 --view zoom --size 80x24",
    ),
    (
        "dyna.png",
        "Dyna-Q: real and planned updates",
        "maze -m dyna-q:planning=20 --seed 1 --steps 1500 --keys 'e e space space' --size 100x30",
    ),
    ("actor-critic.png", "Actor-critic: one δ, two updates", "-m actor-critic --steps 4000 --view zoom"),
    ("triad.png", "The deadly triad, and each cause removed", "doubling --steps 141"),
    ("features.png", "A table beside ten groups", "walk1000 --steps 30018 --size 140x40"),
    (
        "off-policy.png",
        "Off-policy: a ratio of 0 cuts the credit",
        "--policy optimal --behaviour optimal:epsilon=0.5 --steps 40 --size 100x30",
    ),
    ("inspector.png", "Inspecting a state", "walk --steps 110 --view inspector --keys left --size 100x30"),
    ("targets.png", "Targets from a state", "walk --init true --view targets --size 100x30"),
    ("forward.png", "Forward and backward views", "--keys 'e e e e e F' --size 100x30"),
    ("compare.png", "Many runs", "walk -m mc -m td0 --view compare --size 160x30"),
    (
        "cliff.png",
        "SARSA and Q-learning, with their routes",
        "cliff --seed 1 --steps 12006 --size 80x24",
    ),
    ("lake.png", "A large map, as heat maps", "frozenlake8x8 --policy optimal --steps 8955 --size 100x30"),
    ("blackjack.png", "Blackjack, with the hand", "blackjack --steps 30001 --size 100x30"),
    ("chain.png", "A world with no map, as a diagram", "examples/student.toml --steps 70 --size 100x26"),
    (
        "editor.png",
        "The map editor",
        "maze --view editor --keys 'down down down down right right # right right' --size 100x26",
    ),
    (
        "own-method.png",
        "Your own method, at the first step that it gets wrong",
        "walk --gamma 0.5 --alpha 0.5 -m examples/my_td0_wrong.py -m td0 --keys ! --size 100x28",
    ),
    (
        "program.png",
        f"A program beside the real method, where `tdlab check {PROGRAM}` saved {CHECKED_RUN}",
        f"{CHECKED_RUN} --size 100x30",
    ),
    ("lesson.png", "A lesson", "--lesson tour --page 4 --size 130x30"),
    ("help.png", "The help's first screen", "--view help --size 80x24"),
]
IN_CLASS = {"join.png": "The join code", "poll.png": "A poll, revealed"}


def tdlab(*words):
    subprocess.run([*TDLAB, *words], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    shrink(words[-1])


def checked_run():
    """Check the example program, and return the path of the lab that replays it."""
    check = subprocess.run([*TDLAB, "check", PROGRAM, "--json"], cwd=ROOT, check=False, capture_output=True)
    [verdict] = json.loads(check.stdout)["files"]
    return shlex.split(verdict["command"])[-1]


def shrink(path):
    if path.suffix == ".png":
        Image.open(path).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


async def in_class(teacher):
    """A real class of scripted students, through the teacher's key for a picture."""

    async def after(keys, words):
        teacher.type(*keys)
        await asyncio.to_thread(teacher.expect, words)

    async def save(name):
        (FOLDER / name).unlink(missing_ok=True)
        await after(["ctrl+g", *name, "enter"], f"Saved {name}")
        shrink(FOLDER / name)

    port = int(teacher.expect(r"ssh -p (\d+)")[1])
    students = [await Guest.join(port, name=f"student{number}") for number in range(12)]
    await after("J", "(?s)12 watching.*SHA256")
    await save("join.png")
    await after(["J", "#", "down", "enter"], "0 of 12 have answered")
    for student, choice in zip(students, "112222223333", strict=True):
        await student.expect("Your answer")
        student.type(choice, "enter")
    await after([], "12 of 12")
    await after(["space"], r"(?s)step [\d,]+  [?] help *\n.*of 12 correct")
    await save("poll.png")


def main(only):
    def is_wanted(name):
        return not only or name.removesuffix(".png").removesuffix(".gif") in only

    for name, _, options in GALLERY:
        if is_wanted(name):
            words = [checked_run() if word == CHECKED_RUN else word for word in shlex.split(options)]
            tdlab("picture", *words, "--footer", "--out", FOLDER / name)
    if any(map(is_wanted, IN_CLASS)):
        with Program([*TDLAB, "host", "walk", "--port", "0", "--code", CODE], 100, 32, cwd=FOLDER) as teacher:
            asyncio.run(in_class(teacher))

    page = [
        "# Gallery",
        "`uv run python tools/screenshots.py` makes these, with [`tdlab picture`](../docs/pictures.md).",
    ]
    for name, caption, options in GALLERY:
        page.append(
            f"## {caption}\n\n`tdlab picture {options} --footer --out {name}`\n\n![{caption}]({name})"
        )
    page += [f"## {caption}\n\n![{caption}]({name})" for name, caption in IN_CLASS.items()]
    (FOLDER / "README.md").write_text("\n\n".join(page) + "\n", "utf-8")

    for name in filter(is_wanted, FIGURES):
        tdlab("figure", name, "--plot", ROOT / f"docs/figures/{name}.png")
    if is_wanted("run"):
        tdlab("run", "cliff", "--episodes", "500", "--plot", ROOT / "docs/figures/run.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        os.environ["XDG_DATA_HOME"] = data
        main(sys.argv[1:])
