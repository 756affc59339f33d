"""The real program in a real pty."""

import re
import signal
import termios

import pytest
from emulator import TDLAB, Program
from helpers import Student

from tdlab import open_lab


def started(*arguments, **variables):
    program = Program([*TDLAB, *arguments], **variables)
    program.expect("step 0")
    return program


def test_the_terminal_shows_exactly_the_canvas_and_is_silent_when_idle():
    with started("open", "corridor") as app:
        app.type("space", "e", "space", "b", "A", "t", "t")
        app.expect("α.2")
        assert app.settle(0.5) == Student("corridor").press("space e space b A t t").screen
        assert app.take(0.7) == b""
        app.resize(120, 40)
        app.expect("o policy")
        app.type("ctrl+c")
        assert app.finish() == 0


def test_fast_forward_reaches_the_exact_values():
    with started("open", "corridor") as app:
        app.type("f")
        app.expect(r"step \d{7}", limit=90)
        app.type("f")
        app.expect("paused")
        assert len(re.findall(r"6\.634 +6\.983 +7\.351", app.settle())) == 4


def test_a_dialog_leaves_no_trace_and_keys_typed_ahead_reach_it():
    with started() as app:
        app.type("w", *"walk19", "enter", "j", "enter", *"30", "enter", "space")
        app.expect("step 31")
        assert app.settle(0.5) == Student("walk19").press("space " * 31).screen


def test_bytes_that_are_not_utf8_are_ignored():
    with started() as app:
        app.type(b"\xff\xc3", "space")
        assert app.expect("step 1")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal(ending):
    with started() as app:
        app.settle()
        app.process.send_signal(ending)
        assert app.finish() == 0
        assert termios.tcgetattr(app.slave)[3] & termios.ECHO
        assert b"\x1b[?1049l" in app.received


def test_a_hang_up_ends_it():
    with started() as app:
        app.type("p")
        app.expect("step 2")
        app.hang_up()
        assert app.finish() is not None


@pytest.mark.parametrize(
    ("arguments", "variables", "forbidden"),
    [
        ([], {"NO_COLOR": "1"}, rb"\x1b\[(\d+;)*([34][0-8]|9[0-7]|10[0-7])(;\d+)*m"),
        ([], {"TERM": "xterm"}, rb"[34]8;[25];"),
        ([], {}, rb"[34]8;2;"),
        (["--ascii"], {}, rb"[\x80-\xff]"),
        ([], {"PYTHONIOENCODING": "latin-1"}, rb"[\x80-\xff]|\\u"),
    ],
)
def test_a_plain_terminal_gets_only_what_it_can_show(arguments, variables, forbidden):
    with started(*arguments, **variables) as app:
        app.type("e", "w")
        app.expect("frozenlake")
        app.settle()
        assert not re.search(forbidden, app.received)


def test_a_hang_up_rescues_a_driven_lab(tmp_path):
    with started("open", "walk") as app:
        app.type("left")
        app.expect("driven")
        app.hang_up()
        app.finish()
    assert open_lab(next(tmp_path.glob("data/tdlab/rescued-*.toml"))).setup.moves == ((0, 0),)


def test_saving_over_a_file_and_opening_it_again(tmp_path):
    (tmp_path / "walk-lab.toml").write_text("old")
    with started("open", "walk") as app:
        app.type("left", "left", "q", "enter", "enter", "y", "enter")
        assert app.finish() == 0
    with Program([*TDLAB, "open", "walk-lab.toml"]) as app:
        assert app.expect("step 2 ")
        assert app.expect("driven")


def test_keys_typed_while_a_lessons_page_is_prepared_wait_for_it():
    with started("lesson", "traces") as app:
        app.type("enter", *".25", "enter")
        assert app.expect("Right: it is .25")
