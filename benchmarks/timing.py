"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tools"))

from emulator import TDLAB, Program

__all__ = ["TDLAB", "Program"]


def show(what, result):
    print(f"| {what} | {result} |", flush=True)


def seconds(work, repeats=5):
    """The best time of `work`: other machines on the host only ever slow it."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(line):
    """Seconds and peak megabytes of one tdlab command, start-up included."""
    began = time.perf_counter()
    child = subprocess.Popen([*TDLAB, *line.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while child.poll() is None:
        peak = max(peak, megabytes(child.pid, "VmHWM"))
        time.sleep(0.005)
    assert child.returncode == 0, line
    return time.perf_counter() - began, peak


def megabytes(pid, field="VmRSS", file="status"):
    try:
        lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith(field + ":")) / 1024


def cpu_seconds(pid):
    """Over all the threads that the process now has."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def respond(program, key, quiet=0.06):
    """Milliseconds from a key to the last byte that it causes, and how many bytes those are."""
    began = time.perf_counter()
    program.type(key)
    chunks = [program.take(10)]
    ended = time.perf_counter()
    while data := program.take(quiet):
        chunks.append(data)
        ended = time.perf_counter()
    program.feed(b"".join(chunks))
    return (ended - began) * 1000, sum(map(len, chunks))


def until_seen(app, text):
    seen = b""
    while text not in seen:
        seen += app.take(20)


def until_drawn(app, key, text):
    """Milliseconds from a key until `text` is written."""
    began, seen = time.perf_counter(), b""
    app.type(key)
    while text not in seen:
        seen += app.take(1)
        if time.perf_counter() - began > 10:
            app.feed(seen)
            raise TimeoutError(f"{text!r} never came:\n{app.text}")
    took = (time.perf_counter() - began) * 1000
    app.feed(seen)
    return took


def gymnasium_rate(name="FrozenLake-v1", steps=100_000):
    """Steps a second of TD(0) written around a Gymnasium step loop."""
    import gymnasium
    import numpy as np

    env = gymnasium.make(name)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    space = env.observation_space
    values = [0.0] * space.n if isinstance(space, gymnasium.spaces.Discrete) else defaultdict(float)

    def learn():
        state, _ = env.reset(seed=0)
        for action in actions:
            after, reward, ended, cut, _ = env.step(action)
            values[state] += 0.1 * (reward + (0 if ended else 0.99 * values[after]) - values[state])
            state = env.reset()[0] if ended or cut else after

    return steps / seconds(learn)


os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
