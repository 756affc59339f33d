"""Tests that a session is restored exactly from a handout, and that a student's work can run no code."""

from pathlib import Path

import pytest
from helpers import assert_same
from msgspec import msgpack
from student import Student

from tdlab import InputError
from tdlab.classroom.messages import FromCopy, Handout, Ping, Progress
from tdlab.classroom.own_copy import ProgressReporter, restore_session
from tdlab.classroom.transport import MessageDecoder, encode_message
from tdlab.classroom.work import handout_of, open_handout, work_of
from tdlab.tui import dispatch
from tdlab.tui.session.classroom import Guest

TD0_METHOD = "def update(V, state, reward, next_state):\n    V[state] = reward + V[next_state]\n"


def handout_after(student, original_handout):
    """Return what the gateway would keep: the original materials, with the student's present work."""
    work = work_of(student.session, student.materials)
    return Handout(original_handout.materials, msgpack.encode(work))


@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("cliff", {}),
        ("room", {"options": {"size": 4}}),
        ("lake.txt", {"methods": ["mine.py", "td0"]}),
        ("log.txt", {}),
        ("Blackjack-v1", {}),
    ],
)
def test_a_students_work_comes_back_whole_with_the_teachers_files_gone(world, settings):
    files = {"lake.txt": "SFF\nFHG", "mine.py": TD0_METHOD, "log.txt": "A, 0, B, 1\n" * 20}
    for name, text in files.items():
        Path(name).write_text(text)
    handout = handout_of(Student(world, steps=3, **settings).session)
    for name in files:
        Path(name).unlink()
    student = Student.from_handout(handout).press("space k A space space 2 z")
    kept_lab = handout_after(student, handout)
    restored = Student.from_handout(kept_lab)
    assert_same(student.lab, restored.lab)
    assert restored.lab.steps == 6
    assert restored.screen == student.screen
    assert len(kept_lab.work) < 1000


def test_another_world_an_edited_map_and_a_map_half_drawn_come_back():
    handout = handout_of(Student("walk").session)
    student = Student.from_handout(handout).press("w").choose("taxi").press("space")
    assert len(handout_after(student, handout).work) < 1000
    assert Student.from_handout(handout_after(student, handout)).screen == student.screen

    student.press("w").choose("maze").press("E #")
    restored = Student.from_handout(handout_after(student, handout))
    assert restored.session.documents.draft.grid == student.session.documents.draft.grid

    student.press("enter space")
    assert student.page == "Simulator"
    assert_same(Student.from_handout(handout_after(student, handout)).lab, student.lab)


@pytest.mark.parametrize(("keys", "off_script"), [("", False), ("space", False), ("e e", True)])
def test_a_place_in_a_lesson_comes_back(keys, off_script):
    handout = handout_of(Student().session)
    student = Student.from_handout(handout).press("H").choose("tour").press(f"enter enter enter enter {keys}")
    restored = Student.from_handout(handout_after(student, handout))
    assert restored.screen == student.screen
    assert restored.lesson.has_wandered == off_script


def with_changed_work(handout, changes):
    """Return the handout with fields of its work overwritten. Each key is a path such as "options.focus"."""
    work = msgpack.decode(handout.work)
    for path, value in changes.items():
        *parent_keys, last_key = path.split(".")
        parent = work
        for key in parent_keys:
            parent = parent[key]
        parent[last_key] = value
    return Handout(handout.materials, msgpack.encode(work))


# If this method's file is ever run, it leaves a file named "ran".
TELLTALE_METHOD = "open('ran', 'w').close()\n" + TD0_METHOD
IMPORTING_WORLD = {"states": ["A"], "actions": ["go"], "environment": "theirs:Theirs-v0"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"recipe.lab.methods": ["theirs.py"]}, "no method 'theirs.py'"),
        (
            {"recipe.lab.methods": ["new.py"], "recipe.lab.code": {"new.py": TELLTALE_METHOD}},
            "no method 'new.py'",
        ),
        ({"recipe.world": IMPORTING_WORLD}, "not a lab"),
        ({"recipe.world": "theirs:Theirs-v0"}, "Unknown world"),
        ({"recipe.world": "lake.txt"}, "Unknown world"),
        ({"recipe.world": 5}, "no such world"),
        ({"recipe.world": -1}, "no such world"),
        ({"recipe.episodes": 0}, "no such episodes"),
        ({"recipe.world": "room", "recipe.lab.options": {"size": "99999"}}, "size"),
        ({"recipe.lab.methods": ["td0"] * 9}, "panels"),
        ({"recipe.lab.gamma": float("nan")}, "gamma"),
        ({"step": -1}, "steps"),
        ({"options.focus": 7}, "panels"),
        ({"options.selected": 10**9}, "state"),
        ({"options.fallbacks": {"n": "many"}}, "n "),
        ({"display.layer": "mine"}, "not a lab"),
    ],
)
def test_work_from_a_copy_is_data_and_nothing_more(changes, message, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("theirs.py").write_text(TELLTALE_METHOD)
    Path("lake.txt").write_text("SFG")
    handout = handout_of(Student("walk").session)
    changed_handout = with_changed_work(handout, changes)
    with pytest.raises(InputError, match=message):
        open_handout(changed_handout)
    assert not Path("ran").exists()


def test_the_teachers_method_cannot_be_swapped_for_another_of_its_name():
    Path("mine.py").write_text(TD0_METHOD)
    handout = handout_of(Student("walk", ["mine.py"]).session)
    changes = {"recipe.lab.code": {"mine.py": TELLTALE_METHOD}, "recipe.lab.world": IMPORTING_WORLD}
    setup = open_handout(with_changed_work(handout, changes)).setup
    assert setup.specs[0].method.function.text == TD0_METHOD
    assert setup.world.name == "walk"
    assert not Path("ran").exists()


def test_messages_are_decoded_when_they_arrive_a_byte_at_a_time():
    messages = [Ping(), Ping(resized=True)]
    stream = b"".join(encode_message(message) for message in messages)
    decoder = MessageDecoder(FromCopy, max_message_bytes=3000)
    decoded = []
    for byte in stream:
        decoded += decoder.feed(bytes([byte]))
    assert decoded == messages


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(encode_message(Handout(b"", b"")), id="another kind of message"),
        pytest.param(encode_message(("Ping",)), id="an array"),
        pytest.param(encode_message(Progress(b"", "x" * 2001, "", True, False)), id="text too long"),
        pytest.param(b"\xff" * 4, id="message too long"),
        pytest.param(b"\0\0\0\1\xc1", id="not MessagePack"),
    ],
)
def test_a_message_of_the_wrong_type_or_size_is_refused(data):
    with pytest.raises(ValueError):
        MessageDecoder(FromCopy, max_message_bytes=3000).feed(data)


def test_a_student_is_given_the_command_for_home_but_never_a_file_of_the_teachers():
    sent = []
    student = Student.from_handout(handout_of(Student("walk").session))
    student.session.guest = Guest(1, print, print, print)
    reporter = ProgressReporter(student.session, student.materials, sent.append)
    reporter.send_changes()
    student.press("space space")
    reporter.send_changes()
    reporter.send_changes()
    assert [progress.changed for progress in sent] == [False, True]
    assert sent[1].command == student.press("C").notice
    assert sent[1].command.startswith("tdlab open walk")
    assert sent[1].command.endswith("--steps 2")

    Path("secret.py").write_text(TD0_METHOD)
    handout = handout_of(Student("walk", ["secret.py"]).session)
    notice = Student.from_handout(handout).press("C").notice
    assert notice.startswith("No command")
    assert "secret" not in notice


def test_a_lab_is_not_lost_if_its_lessons_page_is_cancelled():
    handout = handout_of(Student().press("H").choose("tour").session)
    student = Student.from_handout(handout).press("e e")
    for work_slices in (0, 1):
        session, _ = restore_session(handout_after(student, handout))
        for _ in range(work_slices):
            session.jobs.current.work(0)
        session.jobs.stop()
        assert session.lab.steps == student.lab.steps > 0


def test_a_copy_taken_while_a_page_turns_is_of_that_page():
    teacher = Student().press("H").choose("tour")
    dispatch.press(teacher.session, "enter")
    student = Student.from_handout(handout_of(teacher.session))
    teacher.wait()
    assert student.screen == teacher.screen
