"""The app in a pty, beside stock Textual widgets."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import TDLAB, Program, cpu_seconds, megabytes, percentile, respond, show, until_drawn

STOCK = [sys.executable, str(Path(__file__).with_name("stock_app.py"))]


def stepping(command, size):
    with Program(command, *size) as app:
        app.expect("step 0")
        app.settle(0.5)
        times, sizes = zip(*(respond(app, "space") for _ in range(50)), strict=True)
    return statistics.median(times), statistics.mean(sizes)


def first_frame(command):
    times = []
    for _ in range(7):
        with tempfile.TemporaryDirectory() as empty, Program(command, NUMBA_CACHE_DIR=empty) as app:
            seen = b""
            while b"step 0" not in seen:
                seen += app.take(5)
            times.append(time.perf_counter() - app.started)
    return statistics.median(times)


def main():
    for label, world, shape, size in (
        ("gridworld, 80×24 (stock: 3×4)", ["gridworld"], ["3", "4"], (80, 24)),
        ("4×12 cliff, 120×36", ["cliff"], ["4", "12"], (120, 36)),
        ("20×20 room, 200×60", ["room", "--set", "size=20"], ["20", "20"], (200, 60)),
    ):
        (ms, sent), (stock_ms, stock_sent) = (
            stepping([*TDLAB, "open", *world], size),
            stepping([*STOCK, *shape], size),
        )
        show(
            f"Key to frame: {label}",
            f"{ms:.1f} ms, {sent:,.0f} bytes; stock {stock_ms:.1f} ms, {stock_sent:,.0f} bytes",
        )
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
        app.expect(r"step \d{8} +fast", limit=90)
        times = []
        for _ in range(20):
            times += [until_drawn(app, "t", b"hidden"), until_drawn(app, "t", b"rue value")]
            app.settle(0.01, 0.03)
        show(
            "A key while fast-forwarding",
            f"median {statistics.median(times):.0f} ms, worst {percentile(times, 1):.0f} ms",
        )
        show("The app's memory then", f"{megabytes(app.process.pid):.0f} MB")

        app.type("f", "j", "enter", *"1000000", "enter")
        app.expect("step 1000000 +paused")
        app.settle(0.5)
        for label, keys in (("Back", "b" * 8), ("Tuning α of all three", "Aa" * 4), ("Tuning λ", "Ll" * 4)):
            times = [respond(app, key, 0.2)[0] for key in keys]
            show(
                f"{label}, at step 1,000,000",
                f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms",
            )


if __name__ == "__main__":
    main()
