"""A session as a recipe: it comes back the same, and nothing in it can run."""

from pathlib import Path

import pytest
from helpers import assert_same
from msgspec import msgpack
from student import Student

from tdlab import InputError
from tdlab.classroom.messages import FromCopy, Handout, Ping, Progress
from tdlab.classroom.own_copy import Reporter, guest_session
from tdlab.classroom.transport import MessageDecoder, encode_message
from tdlab.classroom.work import handout_of, open_handout, work_of
from tdlab.tui import dispatch
from tdlab.tui.room import Guest

TD0 = "def update(V, state, reward, next_state):\n    V[state] = reward + V[next_state]\n"


def kept(guest, handout):
    return Handout(handout.materials, msgpack.encode(work_of(guest.session, guest.materials)))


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
    files = {"lake.txt": "SFF\nFHG", "mine.py": TD0, "log.txt": "A, 0, B, 1\n" * 20}
    for name, text in files.items():
        Path(name).write_text(text)
    handout = handout_of(Student(world, steps=3, **settings).session)
    for name in files:
        Path(name).unlink()
    first = Student.from_handout(handout).press("space k A space space 2 z")
    again = Student.from_handout(work := kept(first, handout))
    assert_same(first.lab, again.lab)
    assert (again.lab.steps, again.screen) == (6, first.screen)
    assert len(work.work) < 1000


def test_another_world_an_edited_map_and_a_map_half_drawn_come_back():
    handout = handout_of(Student("walk").session)
    first = Student.from_handout(handout).press("w").choose("taxi").press("space")
    assert len(kept(first, handout).work) < 1000
    assert Student.from_handout(kept(first, handout)).screen == first.screen
    first.press("w").choose("maze").press("E #")
    assert Student.from_handout(kept(first, handout)).session.draft.grid == first.session.draft.grid
    first.press("enter space")
    assert first.page == "Simulator"
    assert_same(Student.from_handout(kept(first, handout)).lab, first.lab)


@pytest.mark.parametrize(("keys", "off_script"), [("", False), ("space", False), ("e e", True)])
def test_a_place_in_a_lesson_comes_back(keys, off_script):
    handout = handout_of(Student().session)
    first = Student.from_handout(handout).press("H").choose("tour").press(f"enter enter enter {keys}")
    again = Student.from_handout(kept(first, handout))
    assert (again.screen, again.session.off_script) == (first.screen, off_script)


def put(path, value):
    def change(work):
        *parents, last = path.split(".")
        for key in parents:
            work = work[key]
        work[last] = value

    return change


RUNS = "open('ran', 'w').close()\n" + TD0
LIVE = {"states": ["A"], "actions": ["go"], "environment": "theirs:Theirs-v0"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"recipe.lab.methods": ["theirs.py"]}, "no method 'theirs.py'"),
        ({"recipe.lab.methods": ["new.py"], "recipe.lab.code": {"new.py": RUNS}}, "no method 'new.py'"),
        ({"recipe.world": LIVE}, "not a lab"),
        ({"recipe.world": "theirs:Theirs-v0"}, "Unknown world"),
        ({"recipe.world": "lake.txt"}, "Unknown world"),
        ({"recipe.world": 5}, "no such world"),
        ({"recipe.world": -1}, "no such world"),
        ({"recipe.episodes": 0}, "no such episodes"),
        ({"recipe.world": "room", "recipe.lab.options": {"size": "99999"}}, "size"),
        ({"recipe.lab.methods": ["td0"] * 9}, "panels"),
        ({"recipe.lab.gamma": float("nan")}, "gamma"),
        ({"step": -1}, "steps"),
        ({"look.focus": 7}, "panels"),
        ({"look.selected": 10**9}, "state"),
        ({"look.dials": {"n": "many"}}, "n "),
        ({"display.layer": "mine"}, "not a lab"),
    ],
)
def test_work_from_a_copy_is_data_and_nothing_more(changes, message, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("theirs.py").write_text(RUNS)
    Path("lake.txt").write_text("SFG")
    handout = handout_of(Student("walk").session)
    work = msgpack.decode(handout.work)
    for path, value in changes.items():
        put(path, value)(work)
    with pytest.raises(InputError, match=message):
        open_handout(Handout(handout.materials, msgpack.encode(work)))
    assert not Path("ran").exists()


def test_the_teachers_method_cannot_be_swapped_for_another_of_its_name():
    Path("mine.py").write_text(TD0)
    handout = handout_of(Student("walk", ["mine.py"]).session)
    work = msgpack.decode(handout.work)
    put("recipe.lab.code", {"mine.py": RUNS})(work)
    put("recipe.lab.world", LIVE)(work)
    setup = open_handout(Handout(handout.materials, msgpack.encode(work)))[2]
    assert (setup.specs[0].method.function.text, setup.world.name) == (TD0, "walk")
    assert not Path("ran").exists()


def test_only_whole_messages_of_a_known_type_and_size_are_taken():
    inbox, data = MessageDecoder(FromCopy, 3000), encode_message(Ping()) + encode_message(Ping(resized=True))
    assert [m for byte in data for m in inbox.feed(bytes([byte]))] == [Ping(), Ping(resized=True)]
    wordy = Progress(b"", "x" * 2001, "", True, False)
    for bad in (
        encode_message(Handout(b"", b"")),
        encode_message(("Ping",)),
        encode_message(wordy),
        b"\xff" * 4,
        b"\0\0\0\1\xc1",
    ):
        with pytest.raises(ValueError):
            MessageDecoder(FromCopy, 3000).feed(bad)


def test_a_student_is_given_the_command_for_home_but_never_a_file_of_the_teachers():
    said = []
    student = Student.from_handout(handout_of(Student("walk").session))
    student.session.guest = Guest(1, print, print, print)
    reporter = Reporter(student.session, student.materials, said.append)
    reporter.send_changes()
    student.press("space space")
    reporter.send_changes()
    reporter.send_changes()
    assert [progress.changed for progress in said] == [False, True]
    assert said[1].command == student.press("C").notice
    assert said[1].command.startswith("tdlab open walk") and said[1].command.endswith("--steps 2")
    Path("secret.py").write_text(TD0)
    notice = Student.from_handout(handout_of(Student("walk", ["secret.py"]).session)).press("C").notice
    assert notice.startswith("No command") and "secret" not in notice


def test_a_lab_is_not_lost_if_its_lessons_page_is_given_up():
    handout = handout_of(Student().press("H").choose("tour").session)
    first = Student.from_handout(handout).press("e e")
    for ticks in (0, 1):
        session, _ = guest_session(kept(first, handout))
        for _ in range(ticks):
            session.job.work(0)
        session.stop_job()
        assert session.lab.steps == first.lab.steps > 0


def test_a_copy_taken_while_a_page_turns_is_of_that_page():
    teacher = Student().press("H").choose("tour")
    dispatch.press(teacher.session, "enter")
    student = Student.from_handout(handout_of(teacher.session))
    teacher.wait()
    assert student.screen == teacher.screen
