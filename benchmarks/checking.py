"""`tdlab check` on whole programs: one script, a class of them, and memory against a program's length.

python benchmarks/checking.py [CLASS_SIZE]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import TDLAB, seconds, show

CLASS_SIZE = 100
PROGRAMS = Path(__file__).parent / "programs"
# Each program is correct. Replacing the first piece of text by the second gives it a usual mistake.
MISTAKES = {
    "q_learning.py": ("np.max(", "np.argmax("),
    "sarsa.py": ("state, action = next_state, next_action", "state = next_state"),
    "monte_carlo.py": ("reversed(", "list("),
    "sarsa_lambda.py": ("traces.fill(0)", "pass"),
    "agent_class.py": ("expected - self.Q[state, action])", "expected)"),
    "discretised.py": ("reward + gamma * np.max", "reward + np.max"),
}
# This does a worker's job in a process of its own, and prints that process's peak memory.
MEASURE_MEMORY = """\
import resource, sys
from tdlab.checking.files import CheckOptions, judge_whole_program
judge_whole_program(sys.argv[1], CheckOptions())
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def write_class(folder, size):
    """Write the programs in turn, each as it is and then with its mistake."""
    texts = []
    for name, mistake in MISTAKES.items():
        text = (PROGRAMS / name).read_text(encoding="utf-8")
        texts += [text, text.replace(*mistake)]
    folder.mkdir()
    for number in range(size):
        (folder / f"{number}.py").write_text(texts[number % len(texts)], encoding="utf-8")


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
        typical = PROGRAMS / "q_learning.py"
        elapsed, lines = check(typical)
        show("`check`: a typical script (target 5 s)", f"{elapsed:.1f} s; it{lines[0].partition('.py')[2]}")

        handed_in = folder / "class"
        write_class(handed_in, class_size)
        elapsed, lines = check(handed_in)
        label = f"`check`: {class_size} scripts, half of them wrong (target 120 s for 100)"
        show(label, f"{elapsed:.0f} s; {lines[-1].partition('.')[0]}")

        longer = folder / "longer.py"
        longer.write_text(typical.read_text().replace("EPISODES = ", "EPISODES = 10 * "))
        short, long = peak_megabytes(typical), peak_megabytes(longer)
        show("`check`: peak memory at 1× and 10× the episodes", f"{short:.0f} MB; {long:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
