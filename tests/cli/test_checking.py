import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock
from solutions import RIGHT

from tdlab.checking import running
from tdlab.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def differing(capfd):
    def run(line):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        assert ended.value.code == 1
        return capfd.readouterr().out

    return run


@pytest.fixture(autouse=True)
def examples():
    Path("class").mkdir()
    shutil.copy(EXAMPLES / "my_td0.py", "class/a.py")
    shutil.copy(EXAMPLES / "my_td0_wrong.py", "class/b.py")


def test_a_right_file_agrees(tdlab):
    assert "agrees with td0" in tdlab("check class/a.py --against td0")


def test_a_wrong_file_gets_the_case_both_numbers_the_sum_and_the_command(differing):
    said = " ".join(differing("check class/b.py --against td0").split())
    assert "differs from td0: misplaced bracket" in said
    assert "γ=0.5, α=0.5. At first V(A)=1, and the rest are 0. episode 1: A, 0, end" in said
    assert "V(A) should be 0.5, but yours is 0.75" in said
    assert ".5000 = 1.0000 + .5 × (-1.0000)" in said
    assert "-m class/b.py:alpha=0.5 -m td0:alpha=0.5 --steps 1" in said


def test_a_file_that_hangs_or_crashes_costs_only_its_own_line(differing, monkeypatch):
    monkeypatch.setattr(running, "SECONDS", 4)
    for name, text in {
        "0-sleeps": "import time\ntime.sleep(100)",
        "exits": "import os\nos.write(1, b'noise')\nos._exit(3)",
        "loops": "def update(V):\n    while True: pass",
        "syntax": "def update(V:",
    }.items():
        Path(f"class/{name}.py").write_text(text)
    files = {Path(one["file"]).stem: one for one in json.loads(differing("check class --json"))["files"]}
    assert [name for name, one in files.items() if one["agrees"]] == ["a"]
    assert [files["b"][key] for key in ("step", "state", "got", "expected")] == [1, "A", 0.75, 0.5]
    assert "not finished after 4 s" in files["0-sleeps"]["error"]
    assert "exit code 3" in files["exits"]["error"]
    assert "line 2" in files["loops"]["error"]
    assert "never returned" in files["loops"]["error"]
    assert "line 1" in files["syntax"]["error"]


def test_a_folder_gives_a_line_or_a_row_for_each_and_names_stay_text(differing):
    assert differing("check class --against td0").splitlines()[:2] == [
        "class/a.py  agrees with td0",
        "class/b.py  differs from td0: misplaced bracket",
    ]
    shutil.copy("class/b.py", "=1+1.py")
    rows = list(csv.DictReader(differing("check class/a.py =1+1.py --csv").splitlines()))
    assert [(row["file"], row["agrees"]) for row in rows] == [("class/a.py", "True"), ("'=1+1.py", "False")]


def test_all_that_is_not_checked_is_listed_in_every_format(differing):
    Path("class/b.py").unlink()
    for name in ("c.ipynb", "d/work.zip", "e.py.txt", ".f.py", "__MACOSX/a.py"):
        Path("class", name).parent.mkdir(exist_ok=True)
        Path("class", name).write_text("{}")
    Path("class/empty").mkdir()
    Path("class/broken.py").symlink_to("nowhere")
    Path("class/link").symlink_to("d")
    names = (".f.py", "__MACOSX", "broken.py", "c.ipynb", "d/work.zip", "e.py.txt", "empty", "link")
    unchecked = [f"class/{name}" for name in names]

    listed = differing("check class").split("8 not checked:\n")[1].splitlines()
    assert [line.split()[0] for line in listed] == unchecked
    assert "notebook" in listed[3]
    checked, *rest = json.loads(differing("check class --json"))["files"]
    assert checked["agrees"]
    assert [(one["file"], one["agrees"]) for one in rest] == [(name, None) for name in unchecked]
    _, *rows = csv.DictReader(differing("check class --csv").splitlines())
    assert [(row["file"], row["agrees"]) for row in rows] == [(name, "") for name in unchecked]
    assert all(row["error"].startswith("Not checked.") for row in rows)
    assert "class/d/work.zip" in differing("check class/d")


def test_a_hidden_file_is_listed_but_does_not_fail_the_check(tdlab):
    Path("class/b.py").rename("class/.b.py")
    assert "1 not checked:\nclass/.b.py" in tdlab("check class")


def test_a_convention_is_reported_in_every_format(tdlab):
    Path("mc.py").write_text(RIGHT["mc"][0].replace("if terminated", "if terminated or truncated"))
    convention = "treats a time limit as the end"
    assert f"agrees with mc (by another convention: {convention})" in tdlab("check mc.py --against mc")
    assert tdlab("check mc.py --json")["files"][0]["convention"] == convention
    assert next(csv.DictReader(tdlab("check mc.py --csv").splitlines()))["convention"] == convention


@pytest.mark.parametrize(
    ("signal_name", "hang", "seconds"),
    [
        ("SIGKILL", "time.sleep(60)", 60),
        ("SIGTERM", "time.sleep(60)", 60),
        ("SIGKILL", "sum(range(10**10))", 4),
    ],
)
def test_a_worker_ends_when_the_command_is_killed(signal_name, hang, seconds):
    """The worker holds a lock for as long as it lives. The last one never releases the GIL."""
    Path("hangs.py").write_text(
        "import time, filelock\n"
        "lock = filelock.FileLock('alive.lock')\n"
        "lock.acquire()\n"
        "open('started', 'w').close()\n"
        f"{hang}\n"
    )
    script = (
        "from tdlab.checking import running; from tdlab.cli.main import main;"
        f"running.SECONDS = {seconds}; main(['check', 'hangs.py'])"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as command:
        while not Path("started").exists() and command.poll() is None:
            time.sleep(0.02)
        command.send_signal(getattr(signal, signal_name))
    assert command.returncode == -getattr(signal, signal_name)
    with FileLock("alive.lock", timeout=10) as lock:
        assert lock.is_locked


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("check nothing.py", "no file"),
        ("check class --against dyna-q", "cannot be checked against dyna-q"),
        ("check class --against td9", "td0"),
        ("check class --json --csv", "either"),
        ("starter td0 --out class/a.py", "already exists"),
        ("starter td0 --out a.txt", ".py"),
    ],
)
def test_a_mistake_in_the_command(tdlab, line, cause):
    assert cause in tdlab(line, 2)


def test_from_a_starter_to_a_pass_and_a_run(tdlab):
    assert "tdlab check my_q_learning.py --against q-learning" in tdlab("starter q-learning")
    with Path("my_q_learning.py").open("a") as file:
        file.write("    Q[state, action] += alpha * (reward + gamma * max(Q[next_state]) - Q[state, action])")
    assert "agrees" in tdlab("check my_q_learning.py --against q-learning")
    ours, theirs = tdlab("run cliff -m my_q_learning.py -m q-learning --steps 500 --json")["learners"]
    assert ours["q"] == theirs["q"]
