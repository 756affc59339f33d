"""The text of a report, including the one that the manual shows."""

import re
from pathlib import Path

import pytest

from tdlab.watching import judging
from tdlab.watching.findings import Finding
from tdlab.watching.judging import judge_program
from tdlab.watching.report import WIDTH, Report
from tdlab.watching.run import SourceLine
from tdlab.watching.running.program import Program

MANUAL = (Path(__file__).parents[2] / "docs/debugging.md").read_text("utf-8")
PROGRAM, OUTPUT = re.findall(r"```.+\n((?s:.*?))```", MANUAL)[:2]
LAKE = PROGRAM.replace("CliffWalking", "FrozenLake").replace("48", "16")


def report_on(text):
    Path("train.py").write_text(text, "utf-8")
    return judge_program(Program("train.py")).report


def test_the_manual_shows_the_real_report():
    shown, _, _ = OUTPUT.partition("\nTo see the run:")
    assert list(report_on(PROGRAM).lines("train.py")) == shown.splitlines()


@pytest.mark.parametrize("table", ["np.zeros((16, 4))", "defaultdict(lambda: np.zeros(4))"])
def test_a_table_that_is_remade_before_any_reward_is_found(table):
    text = (
        LAKE.replace("Q = np.zeros((16, 4))", "from collections import defaultdict")
        .replace("Q[next_state].argmax()", "Q[next_state].max()")
        .replace("Q[state, action]", "Q[state][action]")
        .replace("    state, _ =", f"    Q = {table}\n    state, _ =")
    )
    assert [(error.kind, error.line.number) for error in report_on(text).errors] == [("table-reset", 9)]


def test_a_report_says_which_run_each_count_comes_from():
    text = repr(report_on(LAKE))
    assert " steps of a second run, " in text
    assert "Error in the second run, first at step" in text
    assert "Warning in the real run: It saw no reward in any of its 20 episodes." in text


def test_a_programs_second_training_is_said_to_be_left_out():
    setup, _, loop = PROGRAM.replace("range(20)", "range(3)").partition("for episode")
    assert report_on(f"{setup}for episode{loop}Q = np.zeros((48, 4))\nfor episode{loop}").notes == (
        judging.RESTART_NOTE,
    )


def test_a_long_line_of_the_program_is_wrapped_below_its_place():
    line = SourceLine("train.py", 3, " + ".join(["reward"] * 20))
    report = Report(findings=(Finding("error", "overflow", "It overflows.", line=line),))
    *_, place, first, second = report.lines("train.py")
    assert place == "    train.py line 3:"
    assert f"{first.strip()} {second.strip()}" == line.text
    assert len(first) <= WIDTH
