"""Whatever no command line can bring back is kept, however it is left."""

import errno
import os
from pathlib import Path

import pytest
from helpers import assert_same
from student import Student

from tdlab import open_lab
from tdlab.lab import kept
from tdlab.tui import dispatch
from tdlab.tui.session.classroom import Classroom


def kept_moves():
    return sorted(open_lab(one.path).setup.moves for one in kept.listed())


def test_what_a_command_line_can_bring_back_is_not_kept():
    assert Student("walk").press("space e A w").choose("room").press("e q").left
    assert Student().press("H").choose("td").press("enter enter enter q").left
    assert not kept.listed()


def test_changes_from_a_step_on_are_kept_at_the_step_reached():
    student = Student("walk").press("e k A A e space q")
    assert student.left
    (one,) = kept.listed()
    assert_same(open_lab(one.path), student.lab)


@pytest.mark.parametrize(
    "leave",
    [
        lambda student: student.press("r"),
        lambda student: student.press("w").choose("cliff"),
        lambda student: student.press("H").choose("td"),
        lambda student: student.press("B").choose("figure-12.6").press("u"),
    ],
)
def test_a_lab_that_is_replaced_is_kept(leave):
    leave(Student("walk").press("left right"))
    assert kept_moves() == [((0, 0), (1, 1))]


def test_each_lab_and_each_branch_is_kept_once():
    student = Student("walk").press("left left b right ctrl+z w").choose("corridor").press("right q")
    assert student.left
    assert kept_moves() == [((0, 0), (1, 0)), ((0, 0), (1, 1)), ((0, 1),)]


def test_retuning_from_the_start_keeps_the_change_that_it_drops():
    Student("walk", "td0").press("e k A k A q")
    assert [len(open_lab(one.path).setup.changes) for one in kept.listed()] == [1]


def test_saving_one_lab_clears_it_and_no_other():
    Student("walk").press("left r right ctrl+s").fill({}).press("q")
    assert kept_moves() == [((0, 0),)]


def test_a_map_is_kept_even_if_it_is_no_world_yet():
    Student().press("E # down down . q")
    student = Student("walk").press("K")
    assert "the edited map my-gridworld" in student.asked[1][0].detail
    assert student.choose(student.asked[1][0].value).session.documents.draft.cells[::2] == [
        ["#", ".", ".", "+1"],
        ["."] * 4,
    ]


def test_the_folder_is_bounded(monkeypatch):
    monkeypatch.setattr(kept, "MAX_FILES", 3)
    student = Student("walk")
    for moves in range(1, 6):
        student.press("left right " * moves + "r")
        for age, one in enumerate(kept.listed()):
            os.utime(one.path, (0, 1000 - age))
    assert list(map(len, kept_moves())) == [6, 8, 10]


def drive_many_branches(student, count):
    for moves in range(1, count + 1):
        student.press("left right " * moves + "r")


def test_driving_never_evicts_an_edited_map(monkeypatch):
    monkeypatch.setattr(kept, "MAX_FILES", 3)
    student = Student().press("E # E w").choose("walk")
    drive_many_branches(student, 4)
    drive_many_branches(Student("walk"), 4)
    assert [one.about for one in kept.listed()][3:] == ["the edited map my-gridworld"]


def test_a_launch_with_many_branches_evicts_its_own_before_earlier_labs(monkeypatch):
    monkeypatch.setattr(kept, "MAX_FILES", 4)
    monkeypatch.setattr(kept, "FILES_PER_LAUNCH", 2)
    Student("walk").press("right q")
    drive_many_branches(Student("walk"), 6)
    assert sorted(map(len, kept_moves())) == [1, 8, 10, 12]


def test_on_a_full_disk_it_asks_and_leaves_no_empty_file(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    student = Student("walk").press("left")
    assert "No space left" in student.notice
    assert not student.press("q").left
    assert not [path for path in Path("data").rglob("*") if path.is_file()]
    assert student.choose("quit").left


def test_quitting_asks_during_an_export_or_a_class():
    student = Student("walk").press("e ctrl+e").choose("updates")
    student.asked[2]({"file": "log.csv"})
    dispatch.press(student.session, "q")
    assert "export" in student.asked[0]
    assert not student.choose("stay").left
    assert Path("log.csv").exists()
    student.session.classroom = Classroom("ssh", "1", "SHA256", True, watching=2)
    assert "2 students" in student.press("q").asked[0]
    student.session.classroom.set_attendance(watching=0, exploring=0, explorers=[])
    assert student.press("q").asked[0] == "Stop hosting the class?"


def test_what_version_0_1_rescued_is_offered():
    Student("walk").press("left ctrl+s").fill({"file": "data/tdlab/rescued-lab-1.toml"})
    assert [one.about for one in kept.not_yet_offered()] == ["rescued-lab-1"]
    assert not kept.not_yet_offered()
