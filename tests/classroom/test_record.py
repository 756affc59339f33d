"""What a class leaves behind: its answers, and its students' labs."""

import csv
import math
import sqlite3
import stat
from pathlib import Path

import pytest

from tdlab import InputError
from tdlab.classroom import limits
from tdlab.classroom.messages import Handout
from tdlab.classroom.record import Record, record_path
from tdlab.classroom.shelf import Owner, Shelf
from tdlab.tui.questions import Question


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [[*row.values()][1:] for row in csv.DictReader(file)]


def test_answers_are_added_as_numbers_and_names_stay_text():
    record = Record(record_path("class.csv"))
    record.add("=cmd()", 1, "poll 1", Question("V(A)?", -0.5, "R = 1."), "-1/2", 1)
    record.write()
    Path("class.csv").write_bytes(Path("class.csv").read_bytes().rstrip())  # as an editor may save it
    record = Record(record_path("class.csv"))
    record.add("Zoë, B", 2, "td, page 2", Question("Which?\n\x1b[2J", 2, choices=("+1", "TD")), "1", 3)
    record.add("Zoë, B", 2, "poll 2", Question("Like it?", math.nan, choices=("yes", "no")), "2", 1)
    record.write()
    assert rows_of("class.csv") == [
        ["'=cmd()", "1", "poll 1", "V(A)? R = 1.", "-0.5", "-0.5", "1", "1"],
        ["Zoë, B", "2", "td, page 2", "Which? ?[2J", "TD", "'+1", "0", "3"],
        ["Zoë, B", "2", "poll 2", "Like it?", "", "no", "", "1"],
    ]
    assert stat.S_IMODE(Path("class.csv").stat().st_mode) == 0o600


def test_answers_that_cannot_be_written_are_held():
    record = Record(record_path(None))
    record.path.mkdir(parents=True)
    record.add("ana", 1, "poll 1", Question("?", 1), "1", 1)
    with pytest.raises(OSError):
        record.write()
    record.path.rmdir()
    record.write()
    assert len(rows_of(record.path)) == 1


@pytest.mark.parametrize(
    ("name", "message"), [("marks.csv", "something other"), (".", "ordinary file"), ("no/x.csv", "No such")]
)
def test_a_record_never_takes_the_place_of_anything(name, message):
    Path("marks.csv").write_text("name,mark\n")
    with pytest.raises(InputError, match=message):
        record_path(name)
    assert Path("marks.csv").read_text() == "name,mark\n"


def test_a_lab_is_replaced_only_by_the_seat_that_left_it():
    shelf, ana = Shelf(), Owner("Ana", 1, "here")
    shelf.keep(ana, "hers", Handout(b"m", b"first"), None)
    (hers,) = shelf.labs_for(ana, 0, 9)
    for seat in range(2, 40):
        shelf.keep(Owner("ana", seat, "there"), "not hers", Handout(b"m", b"other"), hers.id)
    assert shelf.take(hers.id) == Handout(b"m", b"first")
    assert shelf.labs_for(Owner("ANA", 99, "here"), 0, 1) == [hers]
    assert not shelf.labs_for(Owner("bo", 99, "here"), 0, 9)
    shelf.keep(ana, "hers, later", Handout(b"m", b"second"), hers.id)
    assert shelf.take(hers.id) is None
    for _ in range(9):
        shelf.keep(ana, "fresh", Handout(b"m", b""), None)
    assert len(shelf.labs_for(ana, 0, 99)) == 38 + limits.KEPT_LABS


def test_a_full_shelf_loses_nothing(monkeypatch):
    monkeypatch.setattr(limits, "SHELF_BYTES", 100_000)
    shelf, ana = Shelf(), Owner("ana", 1, "here")
    shelf.keep(ana, "small", Handout(b"", b"work"), None)
    (small,) = shelf.labs_for(ana, 0, 9)
    with pytest.raises(sqlite3.Error):
        shelf.keep(ana, "large", Handout(b"", bytes(200_000)), small.id)
    assert shelf.take(small.id).work == b"work"


def test_the_last_seat_is_found_in_a_record_that_was_edited_by_hand():
    record = Record(record_path("class.csv"))
    record.add("ana", 7, "poll 1", Question("?", 1), "1", 1)
    record.write()
    with open("class.csv", "ab") as file:
        file.write(b"\na note\n,Zo\xeb,absent,,,,,,\n,bo,3,poll 1,?,1,1,1,1,an extra cell\n")
    assert Record(record_path("class.csv")).last_seat == 7
