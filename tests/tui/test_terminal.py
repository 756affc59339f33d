"""The real program in a real pty."""

import os
import re
import signal
import termios
from pathlib import Path

import pytest
from emulator import TDLAB, Program
from student import Student

from tdlab import open_lab
from tdlab.tui.drawing.ansi import RESET


def started(*arguments, **variables):
    program = Program([*TDLAB, *arguments], **variables)
    program.expect("step 0")
    return program


def test_the_terminal_shows_exactly_the_canvas_and_is_silent_when_idle():
    with started("open", "corridor") as app:
        app.type("space", "e", "space", "b", "A", "t", "t")
        app.expect("α=.2")
        assert app.settle(0.5) == Student("corridor").press("space e space b A t t").screen
        assert app.take(0.7) == b""
        app.resize(120, 40)
        app.expect("w world")
        app.type("ctrl+c")
        assert app.finish() == 0


def test_fast_forward_reaches_the_exact_values():
    with started("open", "corridor") as app:
        app.type("f")
        app.expect(r"step [\d,]{9}", limit=90)
        app.type("f")
        app.expect(r"(?m)step [\d,]+  [?] help *$")
        exact_row = r"(?m)^(?:true value\S|estimate V│) +6\.63 +6\.98 +7\.35 +7\.74"
        assert len(re.findall(exact_row, app.settle())) == 4
        assert len(re.findall(r"RMS 0\b|RMS *\n.* (?:<\.001|0)\b", app.text)) == 3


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
        ([], {"TERM": "alacritty"}, rb"[34]8;2;"),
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


@pytest.mark.parametrize(
    ("theme", "ink", "paper"), [("dark", "brightwhite", "black"), ("light", "black", "brightwhite")]
)
def test_a_lists_rows_can_be_read_in_16_colours(theme, ink, paper):
    with started("--theme", theme, TERM="xterm") as app:
        app.type("/")
        app.expect("> command")
        app.settle()
        row = next(y for y, line in enumerate(app.text.splitlines()) if "> command" in line)
        column = app.text.splitlines()[row].index("command")
        highlighted = app.cells[row][column]
        below = app.cells[row + 1][column]
        assert (highlighted.fg, highlighted.bg) == (paper, ink)
        assert (below.fg, below.bg) == (ink, paper)


@pytest.mark.parametrize(
    "variables",
    [
        {"TERM": "alacritty"},
        {"TERM": "xterm-ghostty"},
        {"TERM": "xterm", "WT_SESSION": "1"},
        {"TERM": "xterm"},
    ],
    ids=str,
)
def test_the_first_frame_and_later_ones_agree_on_colour(variables):
    with started(**variables) as app:
        app.settle()
        first = app.cells
        app.type("e")
        app.expect("to the end")
        app.type("r")
        app.expect("step 0")
        app.type("escape")  # clears the notice
        app.expect("space step")
        app.settle()
        assert app.cells == first


def test_ctrl_l_and_a_resume_both_repaint():
    with started() as app:
        app.type("space")
        app.expect("step 1")
        before = app.settle(0.5)
        app.screen.reset()
        app.type("ctrl+l")
        app.expect("step 1")
        assert app.settle() == before

        app.process.send_signal(signal.SIGSTOP)
        os.waitpid(app.process.pid, os.WUNTRACED)
        modes = termios.tcgetattr(app.slave)
        modes[3] |= termios.ECHO | termios.ICANON  # as a shell leaves it
        termios.tcsetattr(app.slave, termios.TCSANOW, modes)
        app.screen.reset()
        app.process.send_signal(signal.SIGCONT)
        app.expect("step 1")
        assert app.settle() == before
        app.type("space")
        app.expect("step 2")


def test_a_bare_shift_is_no_key():
    with started() as app:
        app.type(">")
        before = app.expect("1/5") and app.settle()
        app.type(b"\x1b[57441;2u")
        assert app.settle(0.4) == before
        app.type(">")
        app.expect("2/5")


def test_motion_plays_after_a_step_unless_it_is_off():
    def frames(app):
        app.settle()
        app.type("space")
        return b"".join(iter(lambda: app.take(0.5), b"")).count(RESET.encode())  # each ends with one

    with started() as moving, started("--no-motion") as still:
        assert frames(still) == 1
        assert frames(moving) > 1


@pytest.mark.parametrize("route", ["hang up", "q", signal.SIGTERM, signal.SIGKILL])
def test_a_driven_lab_is_kept_by_any_route_and_offered_once(tmp_path, route):
    with started("open", "walk") as app:
        app.type("left")
        app.expect("driven")
        while route == signal.SIGKILL and not list(tmp_path.glob("data/tdlab/kept/*.toml")):
            assert app.finish(0.05) is None
        app.hang_up() if route == "hang up" else app.type("q") if route == "q" else app.process.send_signal(
            route
        )
        app.finish()
    (path,) = tmp_path.glob("data/tdlab/kept/*.toml")
    assert open_lab(path).setup.moves == ((0, 0),)
    with started() as app:
        app.expect("Kept from last time: walk at step 1, with 1 driven move")
        app.type("K", "enter")
        app.expect("step 1")
    with started() as app:
        assert "Kept" not in app.settle()


def test_keys_wait_their_turn_behind_a_replay(tmp_path):
    with started("open", "cliff", NUMBA_CACHE_DIR=str(tmp_path)) as app:
        app.type(*"e" * 12, "up", "A", "j", "enter", b"\x1b[200~777\x1b[201~", "enter", "space")
        app.expect("(?m)step 778  [?] help *$")
        assert (
            app.settle(0.6)
            == Student("cliff")
            .press("e " * 12 + "up A j")
            .choose("step")
            .fill({"number": "777"})
            .press("space")
            .screen
        )


def test_escape_ends_a_long_wait_and_can_be_undone():
    with started("open", "walk", "-m", "td0") as app:
        app.type("j", "enter", *"900000000000", "enter", "left")
        app.expect("1 key to go")
        app.type("escape")
        app.expect("ctrl.z goes on to step 900,000,000,000")
        assert "driven" not in app.settle()
        app.type("ctrl+z")
        app.expect("step 900,000,000,000 +working")


def test_ctrl_q_in_a_dialog_only_closes_it():
    with started() as app:
        app.type("w", "ctrl+q", "space")
        app.expect("step 1")
        app.type("ctrl+q")
        assert app.finish() == 0


def test_saving_over_a_file_and_opening_it_again(tmp_path):
    (tmp_path / "walk-lab.toml").write_text("old")
    with started("open", "walk") as app:
        app.type("left", "left", "ctrl+s", "enter", "y", "enter", "q")
        assert app.finish() == 0
    with Program([*TDLAB, "open", "walk-lab.toml"]) as app:
        assert app.expect(r"step 2\b")
        assert app.expect("driven")


def test_keys_typed_while_a_lessons_page_is_prepared_wait_for_it():
    with Program([*TDLAB, "lesson", "traces"]) as app:
        app.expect("traces as credit")
        app.type("enter", *".25", "enter")
        assert app.expect("Right: it is .25")


def test_a_file_that_needs_a_word_opens_on_a_choice_whose_marked_row_stands_out(tmp_path):
    (tmp_path / "maze.txt").write_text("S 0 0\n1 1 0\nG 0 0\n")
    with Program([*TDLAB, "open", "maze.txt"]) as app:
        app.expect("2 walls")
        app.type("down")
        app.expect("0 walls")
        lines = app.settle(0.3).splitlines()
        marked = next(row for row, line in enumerate(lines) if re.search(r"> 0=floor  ", line))
        assert app.screen.buffer[marked][10].bg != app.screen.buffer[marked - 1][10].bg
        app.type("up", "enter")
        assert app.expect("Read a 3×3 map")


def test_a_method_of_ones_own_prints_fails_and_is_mended_while_the_app_lives():
    head = "def update(V, state, reward, next_state, alpha, gamma):\n    print('\\x1b[2Jhello')\n"
    Path("mine.py").write_text(head + "    V[state] += alpha * oops\n")
    with started("open", "walk", "-m", "mine.py", "-m", "td0") as app:
        app.type("space")
        app.expect("mine.py line 3")
        Path("mine.py").write_text(
            head + "    V[state] += alpha * (reward + gamma * V[next_state] - V[state])"
        )
        app.expect("loaded again")
        app.type("space")
        app.expect("step 2")
        assert "mine.py agrees with TD(0)" in app.settle(0.5)
