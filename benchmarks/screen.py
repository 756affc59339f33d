"""The app in a pty, beside stock Textual widgets, and beside its own canvas as Textual would paint it."""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from timing import TDLAB, Program, cpu_seconds, megabytes, percentile, respond, show, until_drawn, until_seen

STOCK = [sys.executable, str(Path(__file__).with_name("stock_app.py"))]
REFRESH = [sys.executable, str(Path(__file__).with_name("refresh_app.py"))]
WORLDS = (
    ("gridworld, 80×24", ["gridworld"], ["3", "4"], (80, 24)),
    ("4×12 cliff, 120×36", ["cliff"], ["4", "12"], (120, 36)),
    ("20×20 room, 200×60", ["room", "--set", "size=20"], ["20", "20"], (200, 60)),
)


def one_step(app, gap):
    """Milliseconds to the end of the first frame, which a `gap` of silence marks, and the bytes of all."""
    took, first = respond(app, "space", gap)
    rest = b"".join(iter(lambda: app.take(0.1), b""))
    app.feed(rest)
    return took, first + len(rest)


def stepping(world, shape, size):
    """The three take turns, so that each meets the same load on the host."""
    with ExitStack() as stack:
        commands = [*TDLAB, "open", *world], [*STOCK, *shape], [*REFRESH, "open", *world]
        apps = [stack.enter_context(Program(command, *size)) for command in commands]
        for app in apps:
            app.expect("step 0")
            app.settle(0.5)
        gaps = 0.004, 0.06, 0.004  # stock has no motion, so all that it sends is its first frame
        steps = np.array([list(map(one_step, apps, gaps, strict=True)) for _ in range(50)])
    return np.median(steps[..., 0], axis=0), steps[..., 1].mean(axis=0)


def first_frame(command):
    times = []
    for _ in range(7):
        with tempfile.TemporaryDirectory() as empty, Program(command, NUMBA_CACHE_DIR=empty) as app:
            until_seen(app, b"step")
            times.append(time.perf_counter() - app.started)
    return statistics.median(times)


def main():
    for label, *case in WORLDS:
        ms, sent = stepping(*case)
        show(
            f"Key to frame: {label}",
            f"{ms[0]:.1f} ms; stock {ms[1]:.1f} ms ({ms[1] / ms[0]:.1f}×); "
            f"refresh {ms[2]:.1f} ms ({ms[2] / ms[0]:.1f}×)",
        )
        show("Bytes a step there", f"{sent[0]:,.0f}; stock {sent[1]:,.0f}; refresh {sent[2]:,.0f}")
    ours, stock = first_frame(TDLAB), first_frame([*STOCK, "3", "4"])
    show("First frame, nothing compiled", f"{ours:.2f} s; stock {stock:.2f} s ({ours / stock:.1f}×)")

    with Program(TDLAB) as app:
        app.expect("step 0")
        app.settle(1)
        before, sent = cpu_seconds(app.process.pid), app.take(3)
        show(
            "Idle for 3 s",
            f"{len(sent)} bytes, {(cpu_seconds(app.process.pid) - before) * 1000:.1f} ms of CPU",
        )

        app.type("f")
        app.expect(r"step [\d,]{10} +fast", limit=90)
        times = []
        for _ in range(20):
            times += [until_drawn(app, "t", b"hidden"), until_drawn(app, "t", b"true value")]
            app.settle(0.01, 0.03)
        show(
            "A key while fast-forwarding",
            f"median {statistics.median(times):.0f} ms, worst {percentile(times, 1):.0f} ms",
        )
        show("The app's memory then", f"{megabytes(app.process.pid):.0f} MB")

        app.type("f", "j", "enter", *"1000000", "enter")
        app.expect(r"(?m)step 1,000,000  [?] help *$")
        app.settle(0.5)
        for label, keys in (("Back", "b" * 8), ("Tuning α of all three", "Aa" * 4), ("Tuning λ", "Ll" * 4)):
            times = [respond(app, key, 0.2)[0] for key in keys]
            show(
                f"{label}, at step 1,000,000",
                f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms",
            )


if __name__ == "__main__":
    main()
