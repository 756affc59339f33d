"""The longest that any key, or any slice of the work that follows it, keeps the next key waiting."""

import gc
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import show

from tdlab.engine.engine import Engine
from tdlab.lab.lab import Lab
from tdlab.tui import dispatch
from tdlab.tui.frame import draw_frame
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session
from tdlab.tui.session.clock import seconds_until_due, tick

KEYS = "space space g G x A l b > escape v v v z z Z Z Z V V i down escape T escape F escape ? ? r space E E"


def blocks(lab, size=(120, 36)):
    """Milliseconds, by key."""
    session, longest = Session(lab, Simulator, Exploring), {}
    lab.engine.compile(*lab.setup.algorithms)
    lab.go_to(20 if lab.learners[0].method.schedule.uses_model else 50_000).work()
    draw_frame(session, *size)
    gc.freeze()
    for key in KEYS.split():
        work, deadline = lambda key=key: dispatch.press(session, key), time.perf_counter() + 20
        while time.perf_counter() < deadline:
            began = time.perf_counter()
            if work() is not False:  # as in the app
                draw_frame(session, *size)
            longest[key] = max(longest.get(key, 0), (time.perf_counter() - began) * 1000)
            if (wait := seconds_until_due(session)) is None:
                break
            time.sleep(wait + 0.0005)
            work = partial(tick, session)
    return longest


def main(folder):
    chance = random.Random(0)
    rows = ["".join(chance.choice("FFFFFFFFFH") for _ in range(200)) for _ in range(200)]
    (lake := folder / "lake.txt").write_text("S" + "\n".join(rows)[1:-1] + "G")
    room = {"options": {"size": 100}}
    sys.setswitchinterval(0.001)
    for name, world, methods, settings in (
        ("`room` at size 100", "room", None, room),
        ("`dp` there", "room", "dp", room),
        ("`value-iteration` there", "room", "value-iteration", room),
        ("A 200×200 slippery map", lake, None, {}),
        ("`q-learning` there", lake, "q-learning", {}),
        ("`taxi`", "taxi", None, {}),
        ("`walk1000`", "walk1000", None, {}),
    ):
        longest = blocks(Lab(world, methods, engine=Engine(in_background=True), **settings))
        worst = sorted(longest, key=longest.get, reverse=True)[: int(sys.argv[1]) if sys.argv[1:] else 3]
        show(name, ", ".join(f"`{key}` {longest[key]:.0f} ms" for key in worst))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
