"""The real server on loopback, with real clients."""

import asyncio
import csv
import functools
import re
import shutil
import signal
import socket
import stat
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import asyncssh
import paramiko
import psutil
import pytest
from emulator import TDLAB, Glass, Program
from guests import CODE, Guest, connect

from tdlab.classroom import limits
from tdlab.classroom.broadcast import LADDER, canvas_sizes
from tdlab.classroom.door import Door, new_code


@contextmanager
def hosting(*arguments, port=0, **variables):
    with Program([*TDLAB, "host", *arguments, "--port", str(port), "--code", CODE], **variables) as teacher:
        teacher.port = int(teacher.expect(r"ssh -p (\d+) yourname@127.0.0.1")[1])
        yield teacher


def in_class(*arguments):
    """Makes a test of a coroutine that takes the teacher."""

    def decorate(test):
        def run():
            with hosting(*arguments) as teacher:
                asyncio.run(test(teacher))

        run.__name__ = test.__name__
        return run

    return decorate


async def sees(teacher, pattern):
    return await asyncio.to_thread(teacher.expect, pattern)


def drain(teacher, quiet):
    while teacher.take(quiet):
        pass


def family(teacher):
    return psutil.Process(teacher.process.pid).children(recursive=True)


def copies(teacher):
    """The fork server's children, but for the compiler."""
    found = []
    for process in family(teacher):
        with suppress(psutil.Error):
            if all("tdlab.classroom.fork_server" in p.cmdline() for p in (process, process.parent())):
                found.append(process)
    return found


async def eventually(condition):
    for _ in range(600):
        if condition():
            return
        await asyncio.sleep(0.05)
    raise AssertionError("it never happened")


@in_class("corridor")
async def test_followers_see_every_view_at_their_own_size_and_change_nothing(teacher):
    teacher.type("e")
    late, wide = (
        await Guest.join(teacher.port),
        await Guest.join(teacher.port, (120, 40), "xterm", {"LANG": "de_DE.ISO-8859-1"}),
    )
    await late.expect(r"(?s)step 9 .*s8 went right to the end.*y your own copy")
    await wide.expect("step 9 ")
    assert len(wide.text.splitlines()[0]) > 110
    assert wide.received.isascii()
    assert b"38;5" not in wide.received
    await sees(teacher, "2 watching  0 exploring")
    late.type("space", "r", "w", "up")
    teacher.type("space", "i")
    await late.expect(r"(?s)step 10 .*V by episode.*Trace z by step")
    late.resize(100, 30)
    await late.expect(r"^.{85,}paused")
    teacher.type("escape")
    await sees(teacher, r"true +6\.63")
    teacher.type("C")
    await sees(teacher, "tdlab open")
    teacher.type("c")
    await late.expect("Learning curves")
    assert b"tdlab open" not in late.received


@in_class("walk")
async def test_a_copy_starts_at_the_teachers_step_and_goes_its_own_way(teacher):
    teacher.type("left", "left")
    student, other = await Guest.join(teacher.port), await Guest.join(teacher.port, name="bo")
    await student.expect("step 2 ")
    student.type("y")
    await student.expect("your own copy: step and tune")
    student.type("left")
    await student.expect(r"(?s)step 3 .*\.450 += \.500 \+ \.1 × \(-\.500\)")
    await sees(teacher, r"(?s)step 2 .*1 watching  1 exploring")
    assert "step 2 " in other.text
    student.resize(110, 30)
    await student.expect(r"^.{95,}paused")
    student.type("y")
    await student.expect(r"(?s)step 2 .*Following")
    await eventually(lambda: not copies(teacher))
    other.type("y")
    await other.expect("your own copy: step and tune")
    teacher.type("Y")
    await other.expect("called everyone back")
    await eventually(lambda: not copies(teacher))


def recorded(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [
            (row["name"], row["asked_in"], row["answer"], row["is_right"]) for row in csv.DictReader(file)
        ]


@in_class("corridor", "--record", "answers.csv")
async def test_asking_the_class(teacher):
    students = [await Guest.join(teacher.port, name=name) for name in ("ana", "=bo", "ana")]
    await students[1].expect("Following as =bo. Answers are recorded.")
    teacher.type(*["space"] * 8, "Q")
    for count, (student, answer) in enumerate(zip(students, ("1", "1,0", "10"), strict=True), 1):
        await student.expect(r"(?s)What is V\(s8\) now.*Your answer")
        student.type(*answer, "enter")
        await sees(teacher, f"{count} of 3 have answered")
    rows = [("ana", "poll 1", "1.0", "1"), ("'=bo", "poll 1", "1.0", "1"), ("ana", "poll 1", "10.0", "0")]
    assert recorded("answers.csv") == rows
    assert "1.000" not in students[0].text.split("TD(λ)")[0]
    students[0].connection.abort()
    await sees(teacher, "2 watching")
    teacher.type("space")
    await sees(teacher, "2 of 3 right: it is 1")
    await students[1].expect("Right: it is 1")
    await students[2].expect("9 too high")
    teacher.type("#", "enter")
    await students[1].expect(r"(?s)Which state's.*type 1 to 4")
    students[1].type("y")
    await students[1].expect("give the answer away")
    students[1].type("x", "1", "4", "enter")
    await students[1].expect("sent none")
    teacher.type("q", "down", "enter")
    await sees(teacher, r"(?s)answers are in .*\.csv")
    assert recorded("answers.csv") == [*rows, ("'=bo", "poll 2", "none", "0")]


@in_class("walk")
async def test_a_lab_survives_a_recall_a_drop_and_a_namesake_and_can_be_shown(teacher):
    async def resumes(student, key, step):
        student.type("y")
        await student.expect("Welcome back")
        student.type(key)
        await student.expect(rf"(?s)step {step} .*Here is your lab again")

    ana, other = await Guest.join(teacher.port, name="ana"), await Guest.join(teacher.port)
    ana.type("y")
    await ana.expect("your own copy: step and tune")
    ana.type("left", "A", "right", "Y")
    await ana.expect("Offered")
    await sees(teacher, "1 offer")
    teacher.type("I")
    await sees(teacher, "offered +walk at step 2")
    teacher.type("enter")
    await other.expect(r"(?s)step 2 .*A student's lab.*α=\.2")
    await ana.expect("Yours is kept")
    teacher.type("backspace")
    await other.expect("step 0 ")
    await resumes(ana, "enter", 2)
    ana.type("space")
    await ana.expect("step 3 ")

    namesake = await Guest.join(teacher.port, name="Ana")  # before the first connection is missed
    await resumes(namesake, "1", 3)
    ana.connection.abort()
    await eventually(lambda: len(copies(teacher)) == 1)
    namesake.type("r", "q")
    await namesake.expect("at home:.*\n  tdlab open walk -m mc:alpha=0.2")
    ana = await Guest.join(teacher.port, name="ana")
    await resumes(ana, "2", 3)
    ana.type("y")
    await ana.expect("Following")
    ana.type("y", "n")
    await ana.expect(r"(?s)step 0 .*your own copy: step and tune")


@in_class()
async def test_a_guest_gets_the_simulator_and_nothing_else(teacher):
    with pytest.raises(asyncssh.PermissionDenied):
        await connect(teacher.port, "0000-0000")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        attempts = [
            lambda c: c.run("echo hello"),
            lambda c: c.run("echo hello", term_type="xterm"),
            lambda c: c.start_sftp_client(),
            lambda c: c.open_connection(*ours.getsockname()),
            lambda c: c.open_unix_connection("ours.sock"),
            lambda c: c.forward_remote_port("127.0.0.1", 0, *ours.getsockname()),
            lambda c: c.forward_remote_path("theirs.sock", "ours.sock"),
        ]
        for attempt in attempts:
            async with connect(teacher.port, " 12345678") as connection:
                with pytest.raises((asyncssh.ChannelOpenError, asyncssh.ChannelListenError)):
                    await attempt(connection)
    async with connect(teacher.port) as connection:
        assert "needs a terminal" in (await connection.run()).stdout
    seated = await Guest.join(teacher.port)
    with pytest.raises(asyncssh.ChannelOpenError):
        await seated.connection.create_process(term_type="xterm")


@in_class()
async def test_a_copy_has_no_files_imports_or_links(teacher):
    student = await Guest.join(teacher.port)
    await student.expect("Following")
    student.type("y")
    await student.expect("your own copy: step and tune")
    student.type("ctrl+s", "ctrl+e", "ctrl+o", "space")
    await student.expect("step 1 ")
    assert "enter" not in student.text
    student.type("w", *"Taxi-v4", "enter", "escape")
    await asyncio.sleep(0.5)
    student.type("ctrl+p", *"save")
    await student.expect("save")
    await asyncio.sleep(0.5)
    assert student.text.startswith(" gridworld")
    assert not re.search(rb"Save this|creenshot|\x1b\]8|Export", student.received)
    (copy,) = copies(teacher)
    assert copy.nice() == 19
    assert copy.rlimit(psutil.RLIMIT_CPU)[0] == limits.COPY_CPU_SECONDS
    assert copy.rlimit(psutil.RLIMIT_DATA)[0] != psutil.RLIM_INFINITY


@in_class("--copies", "1")
async def test_a_crashed_frozen_or_vanished_student_affects_no_one(teacher):
    student, other = await Guest.join(teacher.port), await Guest.join(teacher.port)
    for harm in ("crash", "freeze"):
        student.type("y")
        await student.expect("your own copy: step and tune")
        (copy,) = copies(teacher)
        if harm == "crash":
            other.type("y")
            await other.expect("All 1 copies are in use")
            copy.send_signal(signal.SIGSEGV)
            await student.expect("Your copy has stopped")
        else:
            copy.suspend()
            student.connection.abort()
        await eventually(lambda: not copies(teacher))
    assert b"Traceback" not in student.received
    teacher.type("space")
    await other.expect("step 1 ")


@in_class()
async def test_input_and_terminal_size_are_limited(teacher):
    giant = await Guest.join(teacher.port)
    giant.channel.change_terminal_size(60_000, 60_000)
    await eventually(lambda: b"\x1b[70;1H" in giant.received)
    assert b"\x1b[71;" not in giant.received
    giant.channel.write(b"z" * (2 * limits.INPUT_FLOOD))
    await eventually(lambda: giant.closed)


@in_class("room", "--set", "size=12")
async def test_a_follower_that_stops_reading_skips_frames_and_catches_up(teacher):
    class Lazy(Guest):
        def data_received(self, data, datatype):
            self.received += data

    stalled = await Lazy.join(teacher.port, (200, 60), env={"COLORTERM": "truecolor"})
    await eventually(lambda: b"Before the first step" in stalled.received)
    stalled.connection._transport.get_extra_info("socket").setsockopt(
        socket.SOL_SOCKET, socket.SO_RCVBUF, 4096
    )
    stalled.connection._transport.pause_reading()
    reading = await Lazy.join(teacher.port, (200, 60), env={"COLORTERM": "truecolor"})
    teacher.type("e", "e", "e", "e")
    while len(reading.received) < 1_000_000:
        teacher.type("?")
        await asyncio.to_thread(drain, teacher, 0.04)
    teacher.type("escape")
    await asyncio.to_thread(drain, teacher, 0.3)
    teacher.type("r")
    await asyncio.to_thread(drain, teacher, 0.3)
    first = len(stalled.received)
    stalled.connection._transport.resume_reading()
    await eventually(lambda: b"Before the first step" in stalled.received[first:])
    assert len(stalled.received) < len(reading.received) * 0.4


@pytest.mark.parametrize("ending", ["quit", signal.SIGKILL])
def test_the_teachers_exit_leaves_no_process(ending):
    async def lesson(teacher):
        student = await Guest.join(teacher.port)
        student.type("y")
        await student.expect("your own copy: step and tune")
        everyone = family(teacher)
        copies(teacher)[0].suspend()
        teacher.type("q", "down", "enter") if ending == "quit" else teacher.process.send_signal(ending)
        await asyncio.to_thread(teacher.finish)
        await student.expect("The class has ended")
        await eventually(lambda: all(not p.is_running() or p.status() == "zombie" for p in everyone))

    with hosting() as teacher:
        asyncio.run(lesson(teacher))


@in_class("--self-paced", "--lesson", "td")
async def test_self_paced_gives_each_a_private_lab_and_keeps_their_answers_and_place(teacher):
    one, two = await Guest.join(teacher.port, name="ana"), await Guest.join(teacher.port)
    await one.expect(r"(?s)1/\d.*answers to questions are recorded")
    one.type("enter", "enter", "enter", "backspace", *".55", "enter")
    await one.expect("Right: it is .55")
    await two.expect("step 0 ")
    one.type("q")
    await eventually(lambda: one.closed)
    assert await sees(teacher, r"(?s)open it to the room.*2 working")
    (record,) = Path("data/tdlab/classes").iterdir()
    assert recorded(record) == [("ana", "Learning a guess from a guess, page 3", "0.55", "1")]
    assert record.read_text().endswith(",2\n")  # the answer had been seen
    one = await Guest.join(teacher.port, name="ana")
    await one.expect("page 4 of the lesson")
    one.type("enter")
    await one.expect(r"step 3 (?s:.*)4/\d")


def test_paramiko_joins_at_its_defaults():
    with hosting() as teacher, paramiko.SSHClient() as client:
        client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
        client.connect("127.0.0.1", teacher.port, "ana", CODE, allow_agent=False, look_for_keys=False)
        shell, glass = client.invoke_shell(), Glass()
        shell.settimeout(30)
        teacher.type("space")
        while not re.search("(?s)step 1 .*Following as ana", glass.text):
            glass.feed(shell.recv(1 << 16))
        assert client.get_transport().remote_compression == "none"
        assert b"recorded" in client.get_transport().get_banner()


@pytest.mark.skipif(not shutil.which("ssh"), reason="OpenSSH's client is not installed")
def test_openssh_joins_with_the_shown_fingerprint_and_is_refused_the_rest(tmp_path):
    with hosting() as teacher:
        teacher.type("J")
        fingerprint = teacher.expect(r"SHA256:\S+")[0]
        assert teacher.expect("--listen 0.0.0.0")
        teacher.type("escape")
        teacher.expect("true value")
        ssh = [
            "ssh",
            "-F",
            "none",
            "-o",
            f"UserKnownHostsFile={tmp_path}/known",
            "-p",
            str(teacher.port),
            "me@127.0.0.1",
        ]
        with Program(ssh) as student:
            student.expect(re.escape(fingerprint) + r"(?s:.*)yes/no")
            student.type(*"yes", "enter")
            student.expect("password:")
            student.type(*CODE, "enter")
            student.expect("Following as me")
            teacher.type("space")
            student.expect("step 1 ")
            student.type("y")
            student.expect("your own copy: step and tune")
            student.type("space")
            student.expect("step 2 ")
            student.type("q")
            assert student.finish() == 0
        with Program([*ssh, "id"]) as student:
            student.expect("password:")
            student.type(*CODE, "enter")
            assert student.finish() != 0
            assert "uid=" not in student.text
    assert stat.S_IMODE((tmp_path / "data/tdlab/host_key").stat().st_mode) == 0o600
    with hosting("--self-paced") as again:
        assert again.expect(re.escape(fingerprint))
    with hosting("--self-paced", port=teacher.port, XDG_DATA_HOME=str(tmp_path / "another")) as another:
        alias = another.expect(r"HostKeyAlias=\w+")[0]
        with Program(ssh) as student:
            assert student.expect("Host key verification failed|Permission denied")
        with Program([ssh[0], "-C", "-o", alias, *ssh[1:]]) as student:
            student.expect("yes/no")
            student.type(*"yes", "enter")
            student.expect("password:")
            student.type(*CODE, "enter")
            student.expect("Welcome, me")


def test_a_port_in_use_gets_a_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = subprocess.run(
            [*TDLAB, "host", "--port", str(taken.getsockname()[1])], capture_output=True, text=True
        )
    assert done.returncode == 2
    assert "already in use" in done.stderr


def test_guessing_is_slowed_and_the_class_still_gets_in(monkeypatch):
    clock = [0.0]

    async def sleep(seconds, real=asyncio.sleep):
        clock[0] += seconds + 1e-9
        await real(0)

    async def crowd():
        door = Door("Open Sesame")
        assert all(await asyncio.gather(*(door.admits("room", "open-sesame") for _ in range(300))))
        assert clock[0] == 0
        tries = [*map(str, range(560)), "opensesame"]
        assert await asyncio.gather(*map(functools.partial(door.admits, "room"), tries)) == [False] * 560 + [
            True
        ]

    monkeypatch.setattr("tdlab.classroom.door.monotonic", lambda: clock[0])
    monkeypatch.setattr(asyncio, "sleep", sleep)
    asyncio.run(crowd())
    assert clock[0] == pytest.approx((560 - limits.FREE_GUESSES) / limits.GUESSES_A_SECOND, abs=1)
    assert len({new_code() for _ in range(20)}) == 20


def test_many_terminal_sizes_share_a_few_canvases():
    terminals = {(80 + i, 24 + i // 2) for i in range(100)}
    sizes = canvas_sizes(terminals)
    assert set(sizes.values()) <= set(LADDER)
    assert all(drawn[0] <= terminal[0] and drawn[1] <= terminal[1] for terminal, drawn in sizes.items())


def test_a_self_paced_host_prints_the_failure_that_its_students_are_not_shown():
    async def lesson(teacher):
        student = await Guest.join(teacher.port)
        await student.expect("Welcome")
        student.type("space")
        await student.expect("mine.py has stopped")
        await sees(teacher, "mine.py line 2")
        assert b"1 / reward" not in student.received
        student.type("s", "x", "enter")  # A student's own mistakes are still explained.
        await student.expect("gamma must be")

    Path("mine.py").write_text("def update(V, state, reward):\n    V[state] = 1 / reward\n")
    with hosting("walk", "-m", "mine.py", "--self-paced") as teacher:
        asyncio.run(lesson(teacher))
