"""Tests of a whole class, with the real server on loopback and real SSH clients."""

import asyncio
import csv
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
from tdlab.classroom.broadcast import STANDARD_SIZES, canvas_sizes
from tdlab.classroom.login import LoginThrottle, new_join_code


@contextmanager
def hosting(*arguments, port=0, **environment):
    """Run `tdlab host` in an emulated terminal, and yield that program once it shows its port."""
    command = [*TDLAB, "host", *arguments, "--port", str(port), "--code", CODE]
    with Program(command, **environment) as teacher:
        teacher.port = int(teacher.expect(r"ssh -p (\d+) yourname@127.0.0.1")[1])
        yield teacher


def in_class(*arguments):
    """Turn a coroutine into a test that runs `tdlab host` with these arguments and passes it the teacher."""

    def decorate(test):
        def run():
            with hosting(*arguments) as teacher:
                asyncio.run(test(teacher))

        run.__name__ = test.__name__
        return run

    return decorate


async def expect_on_screen(teacher, pattern):
    """Wait for a pattern on the teacher's screen, in a thread, so that the SSH clients keep running."""
    return await asyncio.to_thread(teacher.expect, pattern)


def read_until_quiet(teacher, quiet_seconds):
    """Read the teacher's output until none has come for this long."""
    while teacher.take(quiet_seconds):
        pass


def descendant_processes(teacher):
    return psutil.Process(teacher.process.pid).children(recursive=True)


def copy_processes(teacher):
    """Return the processes of the students' copies, which are the forks of the fork server."""

    def runs_fork_server(process):
        return "tdlab.classroom.fork_server" in process.cmdline()

    forks = []
    for process in descendant_processes(teacher):
        with suppress(psutil.Error):
            if runs_fork_server(process) and runs_fork_server(process.parent()):
                forks.append(process)
    return forks


def has_exited(process):
    return not process.is_running() or process.status() == "zombie"


async def eventually(condition):
    """Wait until `condition()` is true, and fail if it is not within about thirty seconds."""
    for _ in range(600):
        if condition():
            return
        await asyncio.sleep(0.05)
    raise AssertionError("The condition never became true.")


def recorded_answers(path):
    """Return the name, place, answer and mark of each row in a class's record."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(row["name"], row["asked_in"], row["answer"], row["is_right"]) for row in rows]


@in_class("corridor")
async def test_followers_see_every_view_at_their_own_size_and_change_nothing(teacher):
    teacher.type("e")
    latecomer = await Guest.join(teacher.port)
    wide_latin1 = await Guest.join(
        teacher.port, size=(120, 40), term="xterm", env={"LANG": "de_DE.ISO-8859-1"}
    )
    await latecomer.expect(r"(?s)step 9\b.*went right from s8 to the end.*y your own copy")
    await wide_latin1.expect(r"step 9\b")
    assert len(wide_latin1.text.splitlines()[0]) > 110
    assert wide_latin1.received.isascii()
    assert b"38;5" not in wide_latin1.received  # This escape code selects one of 256 colours.

    await expect_on_screen(teacher, "2 watching  0 exploring")
    latecomer.type("space", "r", "w", "up")
    teacher.type("space", "i")
    await latecomer.expect(r"(?s)step 10\b.*V by episode.*Trace z by step")
    latecomer.resize(100, 30)
    await latecomer.expect(r"^.{85,}step 10")
    teacher.type("escape")
    await expect_on_screen(teacher, r"true +6\.63")
    teacher.type("C")
    await expect_on_screen(teacher, "tdlab open")
    teacher.type("c")
    await latecomer.expect("Learning curves")
    assert b"tdlab open" not in latecomer.received


@in_class("walk")
async def test_a_copy_starts_at_the_teachers_step_and_goes_its_own_way(teacher):
    teacher.type("left", "left")
    student = await Guest.join(teacher.port)
    other = await Guest.join(teacher.port, name="bo")
    await student.expect(r"step 2\b")
    student.type("y")
    await student.expect("your own copy: step and tune")
    student.type("left")
    await student.expect(r"(?s)step 3\b.*\.450 += \.500 \+ \.1 × \(-\.500\)")
    await expect_on_screen(teacher, r"(?s)step 2\b.*1 watching  1 exploring")
    assert re.search(r"step 2\b", other.text)

    student.resize(110, 30)
    await student.expect(r"^.{95,}step 3")
    student.type("y")
    await student.expect(r"(?s)step 2\b.*Following")
    await eventually(lambda: not copy_processes(teacher))

    other.type("y")
    await other.expect("your own copy: step and tune")
    teacher.type("Y")
    await other.expect("called everyone back")
    await eventually(lambda: not copy_processes(teacher))


@in_class("corridor", "--record", "answers.csv")
async def test_polls_are_answered_marked_and_recorded(teacher):
    students = [await Guest.join(teacher.port, name=name) for name in ("ana", "=bo", "ana")]
    await students[1].expect("Following as =bo. Answers are recorded.")
    teacher.type(*["space"] * 8, "Q")
    answers = ("1", "1,0", "10")
    for count, (student, answer) in enumerate(zip(students, answers, strict=True), 1):
        await student.expect(r"(?s)What is V\(s8\) now.*Your answer")
        student.type(*answer, "enter")
        await expect_on_screen(teacher, f"{count} of 3 have answered")
    rows = [("ana", "poll 1", "1.0", "1"), ("'=bo", "poll 1", "1.0", "1"), ("ana", "poll 1", "10.0", "0")]
    assert recorded_answers("answers.csv") == rows
    assert "1.000" not in students[0].text.split("TD(λ)")[0]

    students[0].connection.abort()
    await expect_on_screen(teacher, "2 watching")
    teacher.type("space")
    await expect_on_screen(teacher, "2 of 3 correct. The answer is 1")
    await students[1].expect("Right: it is 1")
    await students[2].expect("9 too high")

    teacher.type("#", "enter")
    await students[1].expect(r"(?s)Which state's.*type 1 to 4")
    students[1].type("y")
    await students[1].expect("give the answer away")
    students[1].type("x", "1", "4", "enter")
    await students[1].expect("sent none")

    teacher.type("q", "down", "enter")
    await expect_on_screen(teacher, r"(?s)answers are in .*\.csv")
    assert recorded_answers("answers.csv") == [*rows, ("'=bo", "poll 2", "none", "0")]


@in_class("walk")
async def test_a_lab_can_be_shown_and_survives_a_recall_a_disconnection_and_a_namesake(teacher):
    async def resume_lab(student, key, step):
        """Open the menu of kept labs, choose with `key`, and expect the lab to be at `step`."""
        student.type("y")
        await student.expect("Welcome back")
        student.type(key)
        await student.expect(rf"(?s)step {step}\b.*Here is your lab again")

    ana = await Guest.join(teacher.port, name="ana")
    other = await Guest.join(teacher.port)
    ana.type("y")
    await ana.expect("your own copy: step and tune")
    ana.type("left", "A", "right", "^")
    await ana.expect("Offered")
    await expect_on_screen(teacher, "1 offer")

    teacher.type("I")
    await expect_on_screen(teacher, "offered +walk at step 2")
    teacher.type("enter")
    await other.expect(r"(?s)step 2\b.*A student's lab.*α=\.2")
    await ana.expect("Yours is kept")
    teacher.type("backspace")
    await other.expect(r"step 0\b")
    await resume_lab(ana, "enter", 2)
    ana.type("space")
    await ana.expect(r"step 3\b")

    # The same name joins again while its first connection is still open.
    namesake = await Guest.join(teacher.port, name="Ana")
    await resume_lab(namesake, "1", 3)
    ana.connection.abort()
    await eventually(lambda: len(copy_processes(teacher)) == 1)
    namesake.type("r", "q")
    await namesake.expect("at home:.*\n  tdlab open walk -m mc:alpha=0.2")

    ana = await Guest.join(teacher.port, name="ana")
    await resume_lab(ana, "2", 3)
    ana.type("y")
    await ana.expect("Following")
    ana.type("y", "n")
    await ana.expect(r"(?s)step 0\b.*your own copy: step and tune")


@in_class()
async def test_a_guest_gets_the_simulator_and_nothing_else(teacher):
    with pytest.raises(asyncssh.PermissionDenied):
        await connect(teacher.port, "0000-0000")
    with socket.create_server(("127.0.0.1", 0)) as local_server:
        local_address = local_server.getsockname()
        attempts = [
            lambda connection: connection.run("echo hello"),
            lambda connection: connection.run("echo hello", term_type="xterm"),
            lambda connection: connection.start_sftp_client(),
            lambda connection: connection.open_connection(*local_address),
            lambda connection: connection.open_unix_connection("ours.sock"),
            lambda connection: connection.forward_remote_port("127.0.0.1", 0, *local_address),
            lambda connection: connection.forward_remote_path("theirs.sock", "ours.sock"),
        ]
        for attempt in attempts:
            async with connect(teacher.port, " 12345678") as connection:
                with pytest.raises((asyncssh.ChannelOpenError, asyncssh.ChannelListenError)):
                    await attempt(connection)
    async with connect(teacher.port) as connection:
        without_terminal = await connection.run()
        assert "needs a terminal" in without_terminal.stdout

    # A connection gets only one session.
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
    await student.expect(r"step 1\b")
    assert "enter" not in student.text
    student.type("w", *"Taxi-v4", "enter", "escape")
    await asyncio.sleep(0.5)
    student.type("ctrl+p", *"save")
    await student.expect("save")
    await asyncio.sleep(0.5)
    assert student.text.startswith(" gridworld")
    assert not re.search(rb"Save this|creenshot|\x1b\]8|Export", student.received)

    (copy,) = copy_processes(teacher)
    assert copy.nice() == 19
    assert copy.rlimit(psutil.RLIMIT_CPU)[0] == limits.COPY_CPU_SECONDS
    assert copy.rlimit(psutil.RLIMIT_DATA)[0] != psutil.RLIM_INFINITY


@in_class("--copies", "1")
async def test_a_crashed_frozen_or_vanished_student_affects_no_one(teacher):
    student = await Guest.join(teacher.port)
    other = await Guest.join(teacher.port)
    for failure in ("crash", "freeze"):
        student.type("y")
        await student.expect("your own copy: step and tune")
        (copy,) = copy_processes(teacher)
        if failure == "crash":
            other.type("y")
            await other.expect("All 1 copies are in use")
            copy.send_signal(signal.SIGSEGV)
            await student.expect("Your copy has stopped")
        else:
            copy.suspend()
            student.connection.abort()
        await eventually(lambda: not copy_processes(teacher))
    assert b"Traceback" not in student.received
    teacher.type("space")
    await other.expect(r"step 1\b")


@in_class()
async def test_input_and_terminal_size_are_limited(teacher):
    giant = await Guest.join(teacher.port)
    giant.channel.change_terminal_size(60_000, 60_000)
    # The cursor is moved to row 70, which is the limit, but never to row 71.
    await eventually(lambda: b"\x1b[70;1H" in giant.received)
    assert b"\x1b[71;" not in giant.received
    giant.channel.write(b"z" * (2 * limits.MAX_DROPPED_INPUT_BYTES))
    await eventually(lambda: giant.closed)


@in_class("room", "--set", "size=12")
async def test_a_follower_that_stops_reading_skips_frames_and_catches_up(teacher):
    class ByteCollector(Guest):
        """A guest that stores its output without emulating a screen, which would be slow."""

        def data_received(self, data, datatype):
            self.received += data

    stalled = await ByteCollector.join(teacher.port, (200, 60), env={"COLORTERM": "truecolor"})
    await eventually(lambda: b"What is each" in stalled.received)
    stalled_socket = stalled.connection._transport.get_extra_info("socket")
    stalled_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    stalled.connection._transport.pause_reading()
    reading = await ByteCollector.join(teacher.port, (200, 60), env={"COLORTERM": "truecolor"})
    teacher.type("e", "e", "e", "e")
    while len(reading.received) < 1_000_000:
        teacher.type("?")
        await asyncio.to_thread(read_until_quiet, teacher, 0.04)
    teacher.type("escape")
    await asyncio.to_thread(read_until_quiet, teacher, 0.3)
    teacher.type("r")
    await asyncio.to_thread(read_until_quiet, teacher, 0.3)

    bytes_before_resuming = len(stalled.received)
    stalled.connection._transport.resume_reading()
    await eventually(lambda: b"What is each" in stalled.received[bytes_before_resuming:])
    assert len(stalled.received) < len(reading.received) * 0.4


@pytest.mark.parametrize("ending", ["quit", signal.SIGKILL])
def test_the_teachers_exit_leaves_no_process(ending):
    async def attend_class(teacher):
        student = await Guest.join(teacher.port)
        student.type("y")
        await student.expect("your own copy: step and tune")
        processes = descendant_processes(teacher)
        copy_processes(teacher)[0].suspend()
        if ending == "quit":
            teacher.type("q", "down", "enter")
        else:
            teacher.process.send_signal(ending)
        await asyncio.to_thread(teacher.finish)
        await student.expect("The class has ended")
        await eventually(lambda: all(has_exited(process) for process in processes))

    with hosting() as teacher:
        asyncio.run(attend_class(teacher))


@in_class("--self-paced", "--lesson", "td")
async def test_self_paced_gives_each_a_private_lab_and_keeps_their_answers_and_place(teacher):
    ana = await Guest.join(teacher.port, name="ana")
    other = await Guest.join(teacher.port)
    await ana.expect(r"(?s)1/\d.*answers to questions are recorded")
    ana.type("enter", "enter", "enter", "backspace", *".55", "enter")
    await ana.expect("Right: it is .55")
    await other.expect(r"step 0\b")
    ana.type("q")
    await eventually(lambda: ana.closed)
    assert await expect_on_screen(teacher, r"(?s)let others join.*2 working")

    (record,) = Path("data/tdlab/classes").iterdir()
    assert recorded_answers(record) == [("ana", "Learning a guess from a guess, page 3", "0.55", "1")]
    assert record.read_text().endswith(",2\n")  # This is attempt 2, as the solution had been seen.

    ana = await Guest.join(teacher.port, name="ana")
    await ana.expect("page 4 of the lesson")
    ana.type("enter")
    await ana.expect(r"step 3\b(?s:.*)4/\d")


def test_paramiko_joins_at_its_defaults():
    with hosting() as teacher, paramiko.SSHClient() as client:
        client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
        client.connect("127.0.0.1", teacher.port, "ana", CODE, allow_agent=False, look_for_keys=False)
        shell = client.invoke_shell()
        screen = Glass()
        shell.settimeout(30)
        teacher.type("space")
        while not re.search(r"(?s)step 1\b.*Following as ana", screen.text):
            screen.feed(shell.recv(1 << 16))
        assert client.get_transport().remote_compression == "none"
        assert b"recorded" in client.get_transport().get_banner()


def enter_join_code(student):
    student.expect("password:")
    student.type(*CODE, "enter")


@pytest.mark.skipif(not shutil.which("ssh"), reason="OpenSSH's client is not installed")
def test_openssh_joins_with_the_shown_fingerprint_and_is_refused_the_rest(tmp_path):
    with hosting() as teacher:
        teacher.type("J")
        fingerprint = teacher.expect(r"SHA256:\S+")[0]
        assert teacher.expect("--listen 0.0.0.0")
        teacher.type("escape")
        teacher.expect("true value")
        known_hosts_option = f"UserKnownHostsFile={tmp_path}/known"
        ssh_arguments = ["-F", "none", "-o", known_hosts_option, "-p", str(teacher.port), "me@127.0.0.1"]

        with Program(["ssh", *ssh_arguments]) as student:
            student.expect(re.escape(fingerprint) + r"(?s:.*)yes/no")
            student.type(*"yes", "enter")
            enter_join_code(student)
            student.expect("Following as me")
            teacher.type("space")
            student.expect(r"step 1\b")
            student.type("y")
            student.expect("your own copy: step and tune")
            student.type("space")
            student.expect(r"step 2\b")
            student.type("q")
            assert student.finish() == 0

        # A command is refused.
        with Program(["ssh", *ssh_arguments, "id"]) as student:
            enter_join_code(student)
            assert student.finish() != 0
            assert "uid=" not in student.text

    # The host key is private, and the next class uses it again.
    assert stat.S_IMODE((tmp_path / "data/tdlab/host_key").stat().st_mode) == 0o600
    with hosting("--self-paced") as same_teacher:
        assert same_teacher.expect(re.escape(fingerprint))

    # Another teacher on the same port has another key, which ssh accepts only under the alias.
    other_data_folder = str(tmp_path / "another")
    with hosting("--self-paced", port=teacher.port, XDG_DATA_HOME=other_data_folder) as other_teacher:
        alias = other_teacher.expect(r"HostKeyAlias=\w+")[0]
        with Program(["ssh", *ssh_arguments]) as student:
            assert student.expect("Host key verification failed|Permission denied")
        with Program(["ssh", "-C", "-o", alias, *ssh_arguments]) as student:
            student.expect("yes/no")
            student.type(*"yes", "enter")
            enter_join_code(student)
            student.expect("Welcome, me")


def test_a_port_in_use_gets_a_message():
    with socket.create_server(("127.0.0.1", 0)) as other_server:
        _, port = other_server.getsockname()
        result = subprocess.run([*TDLAB, "host", "--port", str(port)], capture_output=True, text=True)
    assert result.returncode == 2
    assert "already in use" in result.stderr


def test_guessing_is_slowed_and_the_class_still_gets_in(monkeypatch):
    now = 0.0
    real_sleep = asyncio.sleep
    wrong_codes = [str(number) for number in range(560)]

    async def advance_clock(seconds):
        nonlocal now
        now += seconds + 1e-9
        await real_sleep(0)

    async def try_at_once(throttle, codes):
        return await asyncio.gather(*(throttle.check_code("one address", code) for code in codes))

    async def log_in_then_guess():
        throttle = LoginThrottle("Open Sesame")
        assert all(await try_at_once(throttle, ["open-sesame"] * 300))
        assert now == 0
        results = await try_at_once(throttle, [*wrong_codes, "opensesame"])
        assert results == [False] * len(wrong_codes) + [True]

    monkeypatch.setattr("tdlab.classroom.token_bucket.monotonic", lambda: now)
    monkeypatch.setattr(asyncio, "sleep", advance_clock)
    asyncio.run(log_in_then_guess())
    delayed_guesses = len(wrong_codes) - limits.GUESS_BURST_PER_ADDRESS
    assert now == pytest.approx(delayed_guesses / limits.GUESSES_PER_SECOND_PER_ADDRESS, abs=1)


def test_each_new_join_code_is_different():
    assert len({new_join_code() for _ in range(20)}) == 20


def test_many_terminal_sizes_share_a_few_canvases():
    terminal_sizes = {(80 + extra, 24 + extra // 2) for extra in range(100)}
    sizes = canvas_sizes(terminal_sizes)
    assert set(sizes.values()) <= set(STANDARD_SIZES)
    for (terminal_columns, terminal_rows), (canvas_columns, canvas_rows) in sizes.items():
        assert canvas_columns <= terminal_columns
        assert canvas_rows <= terminal_rows


def test_a_self_paced_host_prints_the_failure_that_its_students_are_not_shown():
    async def attend_class(teacher):
        student = await Guest.join(teacher.port)
        await student.expect("Welcome")
        student.type("space")
        await student.expect("mine.py has stopped")
        await expect_on_screen(teacher, "mine.py line 2")
        assert b"1 / reward" not in student.received
        student.type("s", "x", "enter")  # A student's own mistakes are still explained.
        await student.expect("gamma must be")

    Path("mine.py").write_text("def update(V, state, reward):\n    V[state] = 1 / reward\n")
    with hosting("walk", "-m", "mine.py", "--self-paced") as teacher:
        asyncio.run(attend_class(teacher))
