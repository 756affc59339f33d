"""Tests of what a class stores: the record of its answers, and its students' labs."""

import csv
import math
import sqlite3
import stat
from pathlib import Path

import pytest

from tdlab import InputError
from tdlab.classroom import limits
from tdlab.classroom.lab_store import Identity, LabStore
from tdlab.classroom.messages import Handout
from tdlab.classroom.record import Record, record_path
from tdlab.tui.questions import Question


def rows_without_time(path):
    """Return the cells of each row in a record, leaving out the first column, which is the time."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [list(row.values())[1:] for row in csv.DictReader(file)]


def test_answers_are_added_as_numbers_and_names_stay_text():
    record = Record(record_path("class.csv"))
    record.add("=cmd()", 1, "poll 1", Question("V(A)?", -0.5, "R = 1."), "-1/2", 1)
    record.flush()
    # An editor may save the file without its last newline.
    record.path.write_bytes(record.path.read_bytes().rstrip())

    record = Record(record_path("class.csv"))
    record.add("Zoë, B", 2, "td, page 2", Question("Which?\n\x1b[2J", 2, choices=("+1", "TD")), "1", 3)
    record.add("Zoë, B", 2, "poll 2", Question("Like it?", math.nan, choices=("yes", "no")), "2", 1)
    record.flush()
    assert rows_without_time("class.csv") == [
        ["'=cmd()", "1", "poll 1", "V(A)? R = 1.", "-0.5", "-0.5", "1", "1"],
        ["Zoë, B", "2", "td, page 2", "Which? ?[2J", "TD", "'+1", "0", "3"],
        ["Zoë, B", "2", "poll 2", "Like it?", "", "no", "", "1"],
    ]
    assert stat.S_IMODE(Path("class.csv").stat().st_mode) == 0o600


def test_answers_that_cannot_be_written_are_held():
    record = Record(record_path(None))
    record.path.mkdir(parents=True)  # A folder in the file's place makes writing fail.
    record.add("ana", 1, "poll 1", Question("?", 1), "1", 1)
    with pytest.raises(OSError):
        record.flush()
    record.path.rmdir()
    record.flush()
    assert len(rows_without_time(record.path)) == 1


@pytest.mark.parametrize(
    ("name", "message"), [("marks.csv", "something other"), (".", "ordinary file"), ("no/x.csv", "No such")]
)
def test_a_record_path_that_is_taken_or_unwritable_is_refused(name, message):
    Path("marks.csv").write_text("name,mark\n")
    with pytest.raises(InputError, match=message):
        record_path(name)
    assert Path("marks.csv").read_text() == "name,mark\n"


def test_a_lab_is_replaced_only_by_the_seat_that_left_it():
    store = LabStore()
    ana = Identity("Ana", seat=1, address="here")
    store.keep(ana, "hers", Handout(b"m", b"first"), replaces=None)
    (her_lab,) = store.labs_for(ana, offset=0, count=9)

    namesakes = [Identity("ana", seat, address="there") for seat in range(2, 40)]
    for namesake in namesakes:
        store.keep(namesake, "not hers", Handout(b"m", b"other"), replaces=her_lab.id)
    assert store.load(her_lab.id) == Handout(b"m", b"first")

    # Her lab is listed first when she rejoins from the same address, and never under another name.
    assert store.labs_for(Identity("ANA", seat=99, address="here"), offset=0, count=1) == [her_lab]
    assert not store.labs_for(Identity("bo", seat=99, address="here"), offset=0, count=9)

    store.keep(ana, "hers, later", Handout(b"m", b"second"), replaces=her_lab.id)
    assert store.load(her_lab.id) is None

    # The limit on a seat's labs drops only that seat's own.
    for _ in range(9):
        store.keep(ana, "fresh", Handout(b"m", b""), replaces=None)
    assert len(store.labs_for(ana, offset=0, count=99)) == len(namesakes) + limits.MAX_KEPT_LABS_PER_SEAT


def test_a_full_lab_store_loses_nothing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LAB_STORE_BYTES", 100_000)
    store = LabStore()
    ana = Identity("ana", seat=1, address="here")
    store.keep(ana, "small", Handout(b"", b"work"), replaces=None)
    (small_lab,) = store.labs_for(ana, offset=0, count=9)
    with pytest.raises(sqlite3.Error):
        store.keep(ana, "large", Handout(b"", bytes(200_000)), replaces=small_lab.id)
    assert store.load(small_lab.id).work == b"work"


def test_the_last_seat_is_found_in_a_record_that_was_edited_by_hand():
    record = Record(record_path("class.csv"))
    record.add("ana", 7, "poll 1", Question("?", 1), "1", 1)
    record.flush()
    with open("class.csv", "ab") as file:
        file.write(b"\na note\n,Zo\xeb,absent,,,,,,\n,bo,3,poll 1,?,1,1,1,1,an extra cell\n")
    assert Record(record_path("class.csv")).last_seat == 7
