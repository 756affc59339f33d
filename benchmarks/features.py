"""Experiments, views and files: through the command line, Python and the app, small and large."""

import random
import statistics
import tempfile
import time
from pathlib import Path

from timing import TDLAB, Program, command, gymnasium_rate, respond, seconds, show, until_drawn, until_seen

import tdlab
from tdlab.experiments.figures import find_figure


def steps_of(comparison):
    return sum(result.runs * result.lengths.sum() for result in comparison.results)


def experiments():
    gym, study = gymnasium_rate(), find_figure("7.2").start()
    study.comparison.wait()
    for name in ("7.2", "6.6", "12.6", "6.5", "8.2"):
        command(f"figure {name}")
        took = min(command(f"figure {name}")[0] for _ in range(5))
        ratio = (
            f", {steps_of(study.comparison) / gym / took:.0f}× as many Gymnasium steps"
            if name == "7.2"
            else ""
        )
        show(f"`tdlab figure {name}`, start-up included", f"{took:.2f} s{ratio}")
    for runs, episodes in ((1_000_000, 2), (2000, 1000), (2, 1_000_000)):

        def work(runs=runs, episodes=episodes):
            return tdlab.compare("walk19", "td0", runs=runs, episodes=episodes)

        show(
            f"`compare`: {runs:,} runs of {episodes:,} episodes",
            f"{steps_of(work()) / seconds(work, 1) / 1e6:.0f}M steps a second",
        )
    for runs in (2000, 20_000):
        took, peak = command(f"compare frozenlake -m td0 --runs {runs} --episodes 2000 --json")
        show(f"`tdlab compare`: {runs:,} runs of 2,000 episodes", f"{took:.1f} s, {peak:.0f} MB")


def live():
    lab, steps = tdlab.Lab("Blackjack-v1", ["mc", "td0", "tdlambda"], policy="uniform"), 30_000
    lab.engine.compile(*lab.setup.algorithms)
    share = steps / seconds(lambda: lab.step(steps)) / gymnasium_rate("Blackjack-v1", steps)
    show("Blackjack-v1, live, with three panels", f"{share:.0%} of the speed of a Gymnasium loop with one")


def views():
    with Program([*TDLAB, "--steps", "1000000"]) as app:
        app.expect(r"(?m)step 1,000,000  [?] help *$", 90)
        app.settle(1)
        for key, view in (
            ("i", "inspector"),
            ("T", "targets"),
            ("F", "forward view"),
            ("E", "editor"),
            ("?", "help"),
        ):
            took = respond(app, key, 0.3)[0]
            respond(app, key)
            show(f"The {view}, complete, at step 1,000,000", f"{took:.0f} ms")
        show("`c` to the first curve", f"{until_drawn(app, 'c', '⠤'.encode()):.0f} ms")
        app.type("s", *"100000", "enter")
        app.expect("100,000 runs")
        times = [until_drawn(app, "?", text) for text in (b"Help", b"curves") * 8]
        show("A key while comparing", f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
        show("Escape to stopped", f"{until_drawn(app, 'escape', b'stopped'):.0f} ms")


def first_frame(*arguments):
    with Program([*TDLAB, "open", *map(str, arguments)]) as app:
        until_seen(app, b"step")
        return time.perf_counter() - app.started


def files(folder):
    chance = random.Random(0)
    for side in (100, 200):
        rows = ["".join(chance.choice("FFFFFFFFFH") for _ in range(side)) for _ in range(side)]
        (lake := folder / "lake.txt").write_text("S" + "\n".join(rows)[1:-1] + "G")
        show(
            f"A {side}×{side} slippery map, to the first frame",
            f"{statistics.median(first_frame(lake) for _ in range(3)):.2f} s",
        )
    for steps in (100_000, 1_000_000):
        log = folder / "log.csv"
        command(f"run room -m td0 --steps {steps} --log {log}")
        took, peak = command(f"run room -m td0 --steps {steps} --log {log}")
        show(f"Writing a log of {steps:,} updates", f"{took:.1f} s, {peak:.0f} MB")
        state, lines = 0, ["episode,state,action,reward,next_state,terminated,truncated"]
        for step in range(steps):
            onward, ends = chance.randrange(500), step % 50 == 49
            lines.append(
                f"{step // 50},{state},{chance.randrange(4)},{chance.random():.3f},{onward},{ends},False"
            )
            state = 0 if ends else onward
        log.write_text("\n".join(lines))
        show(f"{steps:,} recorded transitions, to the first frame", f"{first_frame('--from', log):.1f} s")
    for line in ("run Blackjack-v1 -m mc --steps 100000", "worksheet frozenlake --seed 1", "list"):
        show(f"`tdlab {line}`", f"{command(line)[0]:.2f} s")


def pictures(folder):
    for name, options in (
        ("a.svg", ""),
        ("a.png", ""),
        ("a.png", "--size 400x120"),
        ("a.gif", "--frames 50"),
        ("a.gif", "--frames 500"),
    ):
        took, peak = command(f"picture cliff --steps 100 {options} --out {folder / name}")
        show(f"`tdlab picture`: {f'{name[2:].upper()} {options}'.strip()}", f"{took:.1f} s, {peak:.0f} MB")
    for steps in (100_000, 1_000_000):
        lab = tdlab.Lab("room", "td0").step(steps)
        show(f"`updates()` of {steps:,} steps", f"{seconds(lab.updates, 2):.2f} s")
    show("A lab as a notebook shows it", f"{seconds(lab._repr_svg_) * 1000:.0f} ms")


if __name__ == "__main__":
    experiments()
    live()
    views()
    with tempfile.TemporaryDirectory() as scratch:
        files(Path(scratch))
        pictures(Path(scratch))
