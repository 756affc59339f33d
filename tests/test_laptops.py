"""What differs on Windows, as far as it can be tried anywhere; and the shell's conveniences."""

import os
import shlex
import subprocess
import sys

import pytest
from emulator import TDLAB

from tdlab import shell
from tdlab.tui.terminal import mended

WORDS = ["tdlab", "open", "my maps/lake.txt", "-m", "mc:visit=every,alpha=1/n", "--legend", "0=floor #=wall"]


def test_a_command_is_quoted_for_the_users_shell(monkeypatch):
    for_windows = 'tdlab open "my maps/lake.txt" -m "mc:visit=every,alpha=1/n" --legend "0=floor #=wall"'
    assert shell.command(WORDS) == shlex.join(WORDS)
    assert shell.command(WORDS, for_anyone=True) == for_windows
    assert shlex.split(for_windows) == WORDS
    assert shell.command(["$HOME x"], for_anyone=True) == "'$HOME x'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell.command(WORDS) == for_windows
    assert (
        shell.command([r"C:\labs\one.toml", r"C:\my labs\one.toml"])
        == r'C:\labs\one.toml "C:\my labs\one.toml"'
    )


def test_dialogs_are_ascii_whatever_the_driver():
    class WindowsDriver:
        def write(self, data):
            self.written = data

    driver = mended(WindowsDriver, True, print)()
    driver.write("┌─ α")
    assert driver.written == "+- a"
    assert mended(WindowsDriver, False, print) is WindowsDriver


def test_nothing_but_hosting_needs_unix():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['asyncssh', 'resource', 'termios', 'tty', 'numba']))\n"
    )
    code += "import tdlab.cli.main, tdlab.classroom.host, tdlab.classroom.teacher, tdlab.tui.dialogs"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("pic", "picture"), ("open cl", "cliff"), ("run -m q-le", "q-learning"), ("lesson tri", "triad")],
)
def test_the_shell_completes_names(typed, offered):
    asking = {"_TDLAB_COMPLETE": "complete_bash", "COMP_WORDS": f"tdlab {typed}"}
    asking["COMP_CWORD"] = str(len(typed.split()))
    assert subprocess.check_output(TDLAB, env=os.environ | asking, text=True).split() == [offered]
