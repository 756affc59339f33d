"""Running programs as they stand: old APIs, notebooks, displays, files, drivers and `tdlab.watch`."""

import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import tdlab
from tdlab.checking.files import CheckOptions, is_program, judge_whole_program
from tdlab.checking.workers import judge_all
from tdlab.watching import judging
from tdlab.watching.judging import Expected, judge_program
from tdlab.watching.running import program as running
from tdlab.watching.running.program import Program, execute

EXAMPLES = Path(__file__).parents[2] / "examples"
Q_LEARNING = """\
import gymnasium as gym, numpy as np
env = gym.make("CliffWalking-v0", render_mode="human")
Q = np.zeros((48, 4))
for episode in range(6):
    s, _ = env.reset()
    for t in range(100):
        a = env.action_space.sample()
        s2, r, done, _, _ = env.step(a)
        Q[s, a] += 0.5 * (r + 0.9 * Q[s2].max() - Q[s, a])
        s = s2
        if done:
            break
"""
AGENT = """\
import numpy as np
class Agent:
    def __init__(self, states, actions):
        self.Q = np.zeros((states, actions))
    def act(self, s):
        return np.random.randint(4)
    def update(self, s, a, r, s2, done):
        self.Q[s, a] += 0.5 * (r + 0.9 * self.Q[s2].max() * (not done) - self.Q[s, a])
    def start(self, s):
        self.last = s, self.act(s)
        return self.last[1]
    def step(self, r, s2):
        self.update(*self.last, r, s2, False)
        return self.start(s2)
    def end(self, r):
        self.update(*self.last, r, 0, True)
"""
UPDATE = "def update(V, s, r, s_next, done, lr, gamma):\n    V[s] += lr * (r + gamma * V[s_next] - V[s])\n"


def write(text, name="train.py"):
    Path(name).write_text(text)
    return name


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]
    return write(json.dumps({"cells": [{"cell_type": "markdown", "source": "# Title"}, *cells]}), "nb.ipynb")


def run(text, **options):
    execution = execute(Program(write(text)), **options)
    assert execution.crash is None
    return execution


@pytest.mark.parametrize(
    "loop",
    [
        "env.seed(1); s = env.reset(); s, r, done, info = env.step(0); assert env.nS == len(env.P) == 16",
        "s, info = env.reset(); s, r, done, cut, info = env.step(0)",
        "env = env.env; env.reset(); env.s = 4; s, r, done, info = env.step(0); assert s == 4",
    ],
)
def test_a_program_for_the_old_gym_gets_the_api_that_it_expects(loop):
    execution = run(f"""
import gym, numpy as np
from gym.envs.registration import register
register("Still-v0", entry_point="gym.envs.toy_text:FrozenLakeEnv", kwargs={{"is_slippery": False}})
env = gym.make("Still-v0")
del gym.registry["Still-v0"]
assert isinstance(env.action_space, gym.spaces.Discrete) and np.float is float
{loop}
""")
    [step] = execution.recorder.transitions
    assert step.state == step.next_state


def test_wrappers_for_the_old_gym_work():
    execution = run("""
import gym
class Doubled(gym.RewardWrapper):
    def reward(self, reward): return 2 * reward
class Named(gym.ObservationWrapper):
    def observation(self, state): return str(state)
env = Named(Doubled(gym.make("CliffWalking-v0")))
start = env.reset()
state, reward, done, info = env.step(0)
seen = start, state, reward
""")
    assert dict(execution.variables)["seen"] == ("36", "24", -2)


def test_displays_and_waits_neither_block_nor_fail():
    execution = run("""
import time, pygame, seaborn as sns, matplotlib.pyplot as plt
from IPython.display import clear_output
from tqdm.auto import tqdm, trange
figure, (left, right) = plt.subplots(1, 2)
sns.heatmap([[1]], ax=left); plt.show(); clear_output(wait=True); time.sleep(100); input("Go on?")
with tqdm(total=3) as bar:
    bar.update(1)
total = sum(tqdm([1, 2])) + sum(trange(3, desc="x"))
""")
    assert dict(execution.variables)["total"] == 6


def test_a_program_reads_its_neighbours_but_cannot_change_them():
    write("kept", "data.txt")
    write("NUMBER = 7", "helper.py")
    path = Path("data.txt").resolve()
    execution = execute(Program(write(f"""
import os, helper
seen = open("data.txt").read(), helper.NUMBER
for name in ("data.txt", {str(path)!r}, "new.txt"):
    with open(name, "w") as file:
        file.write("lost")
os.remove({str(path)!r})
""")))  # fmt: skip
    assert dict(execution.variables)["seen"] == ("kept", 7)
    assert "does not let a program change" in execution.crash.message
    assert path.read_text() == "kept"
    assert sorted(each.name for each in Path().iterdir()) == ["data.txt", "helper.py", "train.py"]


def test_a_notebooks_crash_is_given_with_its_cell_and_what_came_before():
    magics = "!pip install gym\n%matplotlib inline\nx = (7\n  % 4)\nassert x == 3"
    wrong = Q_LEARNING.replace(".max()", ".argmax()")
    report = judge_program(Program(notebook(magics, "%%bash\nls -l", wrong, "%time y = 0\n1 / y"))).report
    crash, mistake = report.errors
    assert crash.line == ("nb.ipynb cell 5", 2, "1 / y")
    assert "ZeroDivisionError" in report.headline()
    assert mistake.line[:2] == ("nb.ipynb cell 4", 9)


def test_an_endless_program_is_stopped(monkeypatch):
    assert len(run(Q_LEARNING.replace("range(6)", "range(10**9)"), max_steps=50).recorder.transitions) == 50
    monkeypatch.setattr(running, "SECONDS_PER_RUN", 0.1)
    report = judge_program(Program(write("\nwhile True: pass"))).report
    assert report.notes == ("It was stopped after 0.1 s, at train.py line 2.",)


@pytest.mark.parametrize("driver", ["drive_act_update.py", "drive_start_step_end.py"])
def test_an_example_driver_trains_an_agent(driver):
    write((EXAMPLES / driver).read_text().replace("500", "50"), driver)
    assert judge_program(Program(write(AGENT), driver, "FrozenLake-v1")).report.agrees


def test_a_file_that_only_defines_things_is_told_how_to_start():
    report = judge_program(Program(write("def learn(env, episodes, discount, verbose=False): pass"))).report
    assert report.outcome == "cannot tell"
    assert "--call 'learn(env, 500, 0.9)'" in report.doubt


@pytest.mark.parametrize(("best", "outcome"), [(".max()", "agrees"), (".min()", "differs")])
def test_other_rewards_show_a_rule_that_never_meets_a_reward(best, outcome, monkeypatch):
    monkeypatch.setattr(judging, "STEPS_WITH_OTHER_REWARDS", 500)
    text = Q_LEARNING.replace('"CliffWalking-v0"', '"FrozenLake-v0", desc=["SF", "FF"]')
    report = judge_program(Program(write(text.replace("48", "4").replace(".max()", best)))).report
    assert (report.outcome, report.notes) == (outcome, (judging.OTHER_REWARDS_NOTE,))


def test_other_rewards_tell_apart_mistakes_that_look_alike(monkeypatch):
    monkeypatch.setattr(judging, "STEPS_WITH_OTHER_REWARDS", 500)
    text = """
import gymnasium as gym, numpy as np
env = gym.make("FrozenLake-v1", desc=["SFF", "FFF", "FFF", "FFG"], is_slippery=False)
Q, alpha, gamma = np.zeros((12, 4)), 0.5, 0.9
for _ in range(12):
    s, done, cut = env.reset()[0], False, False
    while not (done or cut):
        a = env.action_space.sample()
        s2, r, done, cut, _ = env.step(a)
        Q[s, a] += alpha * (r + gamma * Q[s2].min() - Q[s, a])
        s = s2
"""
    report = judge_program(Program(write(text))).report
    assert [error.kind for error in report.errors] == ["min-for-max"]


@pytest.mark.parametrize(
    ("expected", "kinds"),
    [
        (Expected("q-learning", {"alpha": 0.5}), []),
        (Expected("q-learning", {"alpha": 0.1}), ["other-setting"]),
        (Expected("sarsa", {}), ["other-method"]),
    ],
)
def test_a_program_must_be_the_method_that_is_named(expected, kinds):
    report = judge_program(Program(write(Q_LEARNING)), expected=expected).report
    assert [error.kind for error in report.errors] == kinds


def test_a_files_text_decides_how_it_is_checked():
    assert not is_program(write(UPDATE), CheckOptions())
    assert not is_program(write(UPDATE + "def train(env):\n    env.reset(); env.step(0)"), CheckOptions())
    assert is_program(write(UPDATE + Q_LEARNING), CheckOptions())


def test_workers_judge_programs_and_functions_alike():
    files = [write(Q_LEARNING), write(UPDATE, "short.py"), write("bytearray(2**32)", "greedy.py")]
    files.append(write("import sys; sys.exit(f'random: {sys.flags.hash_randomization}')", "hashes.py"))
    verdicts = {verdict.file: verdict for verdict in judge_all(files, CheckOptions())}
    assert "random: 0" in verdicts["hashes.py"].error
    assert verdicts["train.py"].agrees
    assert verdicts["train.py"].command.startswith("tdlab open ")
    assert (verdicts["short.py"].agrees, verdicts["short.py"].method) == (True, "td0")
    assert verdicts["greedy.py"].error == "greedy.py line 1: It ran out of memory."


def test_generators_that_are_given_no_seed_draw_the_same_in_each_run():
    text = """import random, numpy as np
draws = [np.random.default_rng().random(), np.random.default_rng().random(), random.Random().random()]
seeded = np.random.default_rng(1).random()"""
    first, second = (dict(run(text).variables) for _ in range(2))
    assert first["draws"] == second["draws"]
    assert len(set(first["draws"])) == 3
    assert first["seeded"] == np.random.default_rng(1).random()


@pytest.mark.parametrize(
    ("part", "outcome"),
    [
        ("tdlab.watching.recording.recorder.Recorder._look_at_tables", "cannot tell"),
        ("tdlab.watching.recording.recorder.key_of", "cannot tell"),
        ("tdlab.watching.judging.identify", "cannot tell"),
        ("tdlab.checking.files.save_run", "agrees"),
    ],
)
def test_a_failure_in_tdlab_is_not_blamed_on_the_program(part, outcome):
    with patch(part, side_effect=RecursionError):
        report = judge_whole_program(write(Q_LEARNING), CheckOptions()).program_report
    assert (report.outcome, report.errors) == (outcome, [])
    assert "tdlab itself failed" in report.doubt + "".join(report.notes)


def test_a_programs_own_endless_recursion_is_its_crash_although_the_recorder_meets_it_first():
    text = """import gymnasium as gym
env = gym.make("CliffWalking-v1")
env.reset()
def play():
    env.step(0)
    play()
play()"""
    report = judge_whole_program(write(text), CheckOptions()).program_report
    assert report.crash.message.startswith("RecursionError")


class Corridor:
    length = 4

    def reset(self):
        self.place = 0
        return self.place

    def step(self, action):
        self.place = max(0, self.place + action)
        return self.place, -1, self.place == self.length, {}


def test_watch_reports_on_a_home_made_environment():
    env = tdlab.watch(Corridor())
    assert not env.report().agrees
    V = np.zeros(env.length + 1)
    moves = np.random.default_rng(0)
    for _ in range(10):
        state, done = env.reset(), False
        while not done:
            next_state, reward, done, _ = env.step(int(moves.choice([-1, 1])))
            V[state] += 0.1 * (reward + 0.9 * V[next_state] - V[state])
            state = next_state
    assert repr(env.report()).startswith("The program agrees with TD(0).")
    assert isinstance(env.lab(), tdlab.Lab)


def test_watch_never_fails_a_program_that_it_cannot_record():
    corridor = Corridor()
    corridor.step = lambda action: "moved"
    env = tdlab.watch(corridor)
    env.reset()
    assert env.step(1) == "moved"
    assert "could not be recorded" in env.report().doubt
