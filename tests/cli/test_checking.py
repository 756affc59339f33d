"""The `check` and `starter` commands: their reports, their exit statuses and their worker processes."""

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

from tdlab.checking import workers
from tdlab.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def failing_check(capfd):
    """Return a function that runs a command line, expects exit status 1, and returns what it printed."""

    def run(line):
        with pytest.raises(SystemExit) as exit_info:
            main(line.split())
        assert exit_info.value.code == 1
        return capfd.readouterr().out

    return run


@pytest.fixture(autouse=True)
def class_folder():
    """Make a folder with a correct TD(0) in a.py, and one with a misplaced bracket in b.py."""
    Path("class").mkdir()
    shutil.copy(EXAMPLES / "my_td0.py", "class/a.py")
    shutil.copy(EXAMPLES / "my_td0_wrong.py", "class/b.py")


def test_a_right_file_agrees(tdlab):
    assert "agrees with td0" in tdlab("check class/a.py --against td0")


def test_a_wrong_file_is_reported_with_a_case_both_numbers_the_equation_and_a_command(failing_check):
    report = " ".join(failing_check("check class/b.py --against td0").split())
    assert "differs from td0: misplaced bracket" in report
    assert "γ=0.5, α=0.5. At first V(A)=1, and the rest are 0. episode 1: A, 0, end" in report
    assert "V(A) should be 0.5, but yours is 0.75" in report
    assert ".5000 = 1.0000 + .5 × (-1.0000)" in report
    assert "-m class/b.py:alpha=0.5 -m td0:alpha=0.5 --steps 1" in report


def test_a_file_that_hangs_or_crashes_does_not_affect_the_others(failing_check, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_PER_FILE", 4)
    sources = {
        "0-sleeps": "import time\ntime.sleep(100)\nupdate = None",
        "exits": "import os\nos.write(1, b'noise')\nos._exit(3)",
        "loops": "def update(V):\n    while True: pass",
        "syntax": "def update(V:",
    }
    for name, source in sources.items():
        Path(f"class/{name}.py").write_text(source)

    rows = json.loads(failing_check("check class --json"))["files"]
    files = {Path(row["file"]).stem: row for row in rows}
    assert [name for name, row in files.items() if row["agrees"]] == ["a"]
    assert [files["b"][key] for key in ("step", "state", "got", "expected")] == [1, "A", 0.75, 0.5]
    assert files["a"]["findings"] == []
    assert [(each["kind"], each["step"]) for each in files["b"]["findings"]] == [("misplaced-bracket", 1)]
    assert [(each["kind"], each["line"]) for each in files["syntax"]["findings"]] == [("crash", 1)]
    assert "not finished after 4 s" in files["0-sleeps"]["error"]
    assert "exit code 3" in files["exits"]["error"]
    assert "line 2" in files["loops"]["error"]
    assert "never returned" in files["loops"]["error"]
    assert "line 1" in files["syntax"]["error"]


def test_a_folder_gives_a_line_for_each_file(failing_check):
    assert failing_check("check class --against td0").splitlines()[:2] == [
        "class/a.py  agrees with td0",
        "class/b.py  differs from td0: misplaced bracket",
    ]


def test_the_csv_has_a_row_for_each_file_and_escapes_a_name_that_looks_like_a_formula(failing_check):
    shutil.copy("class/b.py", "=1+1.py")
    rows = list(csv.DictReader(failing_check("check class/a.py =1+1.py --csv").splitlines()))
    assert [(row["file"], row["agrees"]) for row in rows] == [("class/a.py", "True"), ("'=1+1.py", "False")]


def test_all_that_is_not_checked_is_listed_in_every_format(failing_check):
    Path("class/b.py").unlink()
    for name in ("c.pdf", "d/work.zip", "e.py.txt", ".f.py", "__MACOSX/a.py"):
        Path("class", name).parent.mkdir(exist_ok=True)
        Path("class", name).write_text("{}")
    Path("class/empty").mkdir()
    Path("class/broken.py").symlink_to("nowhere")
    Path("class/link").symlink_to("d")
    names = (".f.py", "__MACOSX", "broken.py", "c.pdf", "d/work.zip", "e.py.txt", "empty", "link")
    unchecked = [f"class/{name}" for name in names]

    listed = failing_check("check class").split("8 not checked:\n")[1].splitlines()
    assert [line.split()[0] for line in listed] == unchecked
    assert "notebook" in listed[3]

    checked, *rest = json.loads(failing_check("check class --json"))["files"]
    assert checked["agrees"]
    assert [(row["file"], row["agrees"]) for row in rest] == [(name, None) for name in unchecked]

    _, *rows = csv.DictReader(failing_check("check class --csv").splitlines())
    assert [(row["file"], row["agrees"]) for row in rows] == [(name, "") for name in unchecked]
    assert all(row["error"].startswith("Not checked.") for row in rows)
    assert "class/d/work.zip" in failing_check("check class/d")


def test_a_hidden_file_is_listed_but_does_not_fail_the_check(tdlab):
    Path("class/b.py").rename("class/.b.py")
    assert "1 not checked:\nclass/.b.py" in tdlab("check class")


def test_a_convention_is_reported_in_every_format(tdlab):
    Path("mc.py").write_text(RIGHT["mc"][0].replace("if terminated", "if terminated or truncated"))
    convention = "treats a time limit as the end"
    assert f"agrees with mc (by another convention: {convention})" in tdlab("check mc.py --against mc")
    assert tdlab("check mc.py --json")["files"][0]["convention"] == convention
    rows = csv.DictReader(tdlab("check mc.py --csv").splitlines())
    assert next(rows)["convention"] == convention


@pytest.mark.parametrize(
    ("signal_name", "hang", "seconds"),
    [
        ("SIGKILL", "time.sleep(60)", 60),
        ("SIGTERM", "time.sleep(60)", 60),
        ("SIGKILL", "sum(range(10**10))", 4),
    ],
)
def test_a_worker_ends_when_the_command_is_killed(signal_name, hang, seconds):
    """The worker holds a lock for as long as it lives. The last kind of hang never releases the GIL."""
    Path("hangs.py").write_text(
        "import time, filelock\n"
        "lock = filelock.FileLock('alive.lock')\n"
        "lock.acquire()\n"
        "open('started', 'w').close()\n"
        f"{hang}\n"
        "update = None\n"
    )
    script = (
        "from tdlab.checking import workers; from tdlab.cli.main import main;"
        f"workers.SECONDS_PER_FILE = {seconds}; main(['check', 'hangs.py'])"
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
        ("check class --env FrozenLake-v1", "give --call too"),
        ("check class --env FrozenPond-v1 --call train(env)", "FrozenLake-v1"),
        ("check class --call nothing.py", "nothing.py"),
        ("check class --json --csv", "either"),
        ("starter td0 --out class/a.py", "already exists"),
        ("starter td0 --out a.txt", ".py"),
    ],
)
def test_a_mistake_in_the_command_is_refused_with_its_cause(tdlab, line, cause):
    assert cause in tdlab(line, status=2)


def test_a_completed_starter_passes_the_check_and_learns_as_the_built_in_method_does(tdlab):
    assert "tdlab check my_q_learning.py --against q-learning" in tdlab("starter q-learning")
    with Path("my_q_learning.py").open("a") as file:
        file.write("    Q[state, action] += alpha * (reward + gamma * max(Q[next_state]) - Q[state, action])")
    assert "agrees" in tdlab("check my_q_learning.py --against q-learning")
    result = tdlab("run cliff -m my_q_learning.py -m q-learning --steps 500 --json")
    submitted, built_in = result["learners"]
    assert submitted["q"] == built_in["q"]
