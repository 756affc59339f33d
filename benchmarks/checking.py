"""`tdlab check` on whole programs: one script, a class of them, and memory against a program's length.

python benchmarks/checking.py [CLASS_SIZE]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import TDLAB, seconds, show

CLASS_SIZE = 100
EPISODES = 5_000
ENVIRONMENTS = ("FrozenLake-v1", "Taxi-v3", "CliffWalking-v1")
TARGETS = ("Q[next_state].max()", "Q[next_state, action]")  # The second is a mistake.
SCRIPT = """\
import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

env = gym.make("{environment}")
Q = np.zeros((env.observation_space.n, env.action_space.n))
alpha, gamma, epsilon = 0.2, 0.95, 1.0
for episode in range({episodes}):
    state, _ = env.reset()
    for _ in range(200):
        action = env.action_space.sample() if np.random.rand() < epsilon else Q[state].argmax()
        next_state, reward, terminated, truncated, _ = env.step(action)
        Q[state, action] += alpha * (reward + gamma * {target} * (not terminated) - Q[state, action])
        state = next_state
        if terminated or truncated:
            break
    epsilon = max(0.05, epsilon * 0.999)
plt.imshow(Q)
plt.show()
"""
# This does a worker's job in a process of its own, and prints that process's peak memory.
MEASURE_MEMORY = """\
import resource, sys
from tdlab.checking.files import CheckOptions, judge_whole_program
judge_whole_program(sys.argv[1], CheckOptions())
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def write_script(path, number=0, episodes=EPISODES):
    environment = ENVIRONMENTS[number % len(ENVIRONMENTS)]
    target = TARGETS[number % len(TARGETS)]
    path.write_text(SCRIPT.format(environment=environment, target=target, episodes=episodes))
    return path


def check(path):
    """Return the time that the command takes, from its start, and the lines that it prints."""
    results = []
    command = [*TDLAB, "check", str(path)]
    elapsed = seconds(lambda: results.append(subprocess.run(command, capture_output=True, text=True)), 1)
    return elapsed, results[0].stdout.splitlines()


def peak_megabytes(path):
    """Return the peak memory of checking a script. Linux gives it in kilobytes."""
    return int(subprocess.check_output([sys.executable, "-c", MEASURE_MEMORY, str(path)])) / 1024


def main(class_size=CLASS_SIZE):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        elapsed, lines = check(write_script(folder / "typical.py"))
        show("`check`: a typical script (target 5 s)", f"{elapsed:.1f} s; it{lines[0].partition('.py')[2]}")

        handed_in = folder / "class"
        handed_in.mkdir()
        for number in range(class_size):
            write_script(handed_in / f"{number}.py", number)
        elapsed, lines = check(handed_in)
        label = f"`check`: {class_size} scripts, half of them wrong (target 120 s for 100)"
        show(label, f"{elapsed:.0f} s; {lines[-1].partition('.')[0]}")

        short, long = (peak_megabytes(write_script(folder / "a.py", 0, EPISODES * k)) for k in (1, 10))
        show("`check`: peak memory at 1× and 10× the episodes", f"{short:.0f} MB; {long:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
