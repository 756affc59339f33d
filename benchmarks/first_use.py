"""What a newcomer meets, with an empty cache; the same later; and the same with no compiler at all."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import psutil
from timing import TDLAB, Program, command, show, until_drawn, until_seen


def wait_for_helpers():
    """A helper may outlive its command, and would slow the next one."""
    while any("tdlab.engine" in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])):
        time.sleep(0.2)


def first_curve():
    with Program(TDLAB) as app:
        app.expect("step 0")
        took = until_drawn(app, "c", b"by episode") / 1000
        app.expect(r"(?s)\A(?!.*esc stops).*Learning curves", 120)
        return took


def first_progress():
    with Program([*TDLAB, "figure", "7.2"]) as program:
        until_seen(program, b"running")
        took = time.perf_counter() - program.started
        program.expect("best", 120)
        return took


def main(folder):
    os.environ["NUMBA_CACHE_DIR"] = str(cache := folder / "cache")
    # Python takes a module that is None here for one that is not installed.
    (folder / "sitecustomize.py").write_text("import sys; sys.modules['numba'] = None")
    jobs = {
        "`c` in the app, to a first curve": first_curve,
        "`tdlab figure 7.2`, to its progress bar": first_progress,
    }
    for line in (
        "run cliff --episodes 500",
        "compare gridworld",
        "run frozenlake -m td0 --steps 1e8",
        "figure 7.2",
    ):
        jobs[f"`tdlab {line}`"] = lambda line=line: command(line)[0]
    for name, job in jobs.items():
        shutil.rmtree(cache, ignore_errors=True)
        first = job()
        wait_for_helpers()
        job()
        wait_for_helpers()
        later, plain = min(job() for _ in range(3)), ""
        if "7.2" not in name and "1e8" not in name:
            os.environ["PYTHONPATH"] = str(folder)
            plain = f"{job():.2f} s"
            del os.environ["PYTHONPATH"]
        show(name, f"{first:.2f} s | {later:.2f} s | {plain}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
