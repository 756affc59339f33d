"""The text of a report, including the one that the manual shows."""

import re
from pathlib import Path

from tdlab.watching import judging
from tdlab.watching.findings import Finding
from tdlab.watching.judging import judge_program
from tdlab.watching.report import WIDTH, Report
from tdlab.watching.run import SourceLine
from tdlab.watching.running.program import Program

MANUAL = (Path(__file__).parents[2] / "docs/debugging.md").read_text("utf-8")
PROGRAM, OUTPUT = re.findall(r"```.+\n((?s:.*?))```", MANUAL)[:2]


def report_on(text):
    Path("train.py").write_text(text, "utf-8")
    return judge_program(Program("train.py")).report


def test_the_manual_shows_the_real_report():
    shown, _, _ = OUTPUT.partition("\nTo see the run:")
    assert list(report_on(PROGRAM).lines("train.py")) == shown.splitlines()


def test_a_second_run_shows_a_table_that_is_remade_before_any_reward(monkeypatch):
    monkeypatch.setattr(judging, "STEPS_WITH_OTHER_REWARDS", 500)
    text = (
        PROGRAM.replace("CliffWalking", "FrozenLake")
        .replace("Q[next_state].argmax()", "Q[next_state].max()")
        .replace("Q = np.zeros((48, 4))", "")
        .replace("    state, _ =", "    Q = np.zeros((16, 4))\n    state, _ =")
    )
    report = report_on(text)
    assert [(error.kind, error.line.number) for error in report.errors] == [("table-reset", 9)]
    assert "Error in the second run, first at step" in repr(report)
    assert "Warning in the real run: It saw no reward" in repr(report)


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
