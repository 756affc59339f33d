"""A method of one's own: a key, a long run beside a bare Python loop, and `tdlab check`."""

import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from screen import one_step
from timing import TDLAB, Program, seconds, show

from tdlab import Lab

EXAMPLES = Path(__file__).parent.parent / "examples"
STEPS = 500_000


def td0(V, state, reward, next_state, terminated, alpha, gamma):
    target = reward if terminated else reward + gamma * V[next_state]
    V[state] += alpha * (target - V[state])


def q_learning(Q, state, action, reward, next_state, alpha, gamma):
    Q[state, action] += alpha * (reward + gamma * Q[next_state].max() - Q[state, action])


def bare_td0():
    """The random walk, with its draws made in bulk."""
    V, state = np.zeros(7), 3
    for move in np.random.default_rng(0).choice([-1, 1], STEPS).tolist():
        after = state + move
        ended = after in (0, 6)
        td0(V, state, float(after == 6), after, ended, 0.1, 1.0)
        state = 3 if ended else after


def bare_q_learning():
    Q, state = np.zeros((7, 2)), 3
    for draw in np.random.default_rng(0).integers(20, size=STEPS).tolist():
        action = draw if draw < 2 else int(Q[state].argmax())
        after = state + 2 * action - 1
        q_learning(Q, state, action, float(after == 6), after, 0.1, 1.0)
        state = 3 if after in (0, 6) else after


def long_run(update, bare):
    lab = Lab("walk", update)
    lab.engine.compile(lab.learners[0].algorithm)
    turns = [(seconds(lambda: lab.step(STEPS), 1), seconds(bare, 1)) for _ in range(7)]
    ours, theirs = np.min(turns, axis=0)
    result = f"{STEPS / ours / 1e6:.2f}M steps a second, {theirs / ours:.0%} of a bare loop"
    show(f"Your own `{update.__name__}` on `walk`", result)


def check(*words):
    return seconds(lambda: subprocess.run([*TDLAB, "check", *map(str, words)], capture_output=True), 3)


def main():
    long_run(td0, bare_td0)
    long_run(q_learning, bare_q_learning)
    wrong = EXAMPLES / "my_td0_wrong.py"
    with Program([*TDLAB, "open", "gridworld", "--gamma", "0.9", "-m", str(wrong), "-m", "td0"]) as app:
        app.expect("step 0")
        app.settle(0.5)
        show(
            "Key to frame, beside its twin",
            f"{statistics.median(one_step(app, 0.004)[0] for _ in range(50)):.1f} ms",
        )
    with tempfile.TemporaryDirectory() as folder:
        for number in range(100):
            shutil.copy(wrong, Path(folder, f"{number}.py"))
        show(
            "`check`: a right file; a wrong one",
            f"{check(EXAMPLES / 'my_td0.py'):.2f} s; {check(wrong):.2f} s",
        )
        show("`check`: 100 wrong files", f"{check(folder, '--against', 'td0'):.1f} s")
        odd = Path(folder, "odd.py")
        odd.write_text("def update(Q, state, action, reward):\n    Q[state, action] += reward")
        show("`check`: a file like no method, with no `--against`", f"{check(odd):.2f} s")


if __name__ == "__main__":
    main()
