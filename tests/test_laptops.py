"""Behaviour on Windows, as far as any platform can test it, and completion in the shell."""

import os
import shlex
import subprocess
import sys

import pytest
from emulator import TDLAB

from tdlab import shell
from tdlab.tui.terminal import patched_driver

ARGUMENTS = [
    "tdlab",
    "open",
    "my maps/lake.txt",
    "-m",
    "mc:visit=every,alpha=1/n",
    "--legend",
    "0=floor #=wall",
]


def test_a_command_is_quoted_for_the_users_shell(monkeypatch):
    for_windows = 'tdlab open "my maps/lake.txt" -m "mc:visit=every,alpha=1/n" --legend "0=floor #=wall"'
    assert shell.command(ARGUMENTS) == shlex.join(ARGUMENTS)
    assert shell.command(ARGUMENTS, for_anyone=True) == for_windows
    assert shlex.split(for_windows) == ARGUMENTS
    assert shell.command(["$HOME x"], for_anyone=True) == "'$HOME x'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell.command(ARGUMENTS) == for_windows
    windows_paths = [r"C:\labs\one.toml", r"C:\my labs\one.toml"]
    assert shell.command(windows_paths) == r'C:\labs\one.toml "C:\my labs\one.toml"'


def test_ascii_mode_converts_what_any_textual_driver_writes():
    class WindowsDriver:
        def write(self, data):
            self.written = data

    ascii_driver_class = patched_driver(WindowsDriver, True, print)
    driver = ascii_driver_class()
    driver.write("┌─ α")
    assert driver.written == "+- a"
    assert patched_driver(WindowsDriver, False, print) is WindowsDriver


def test_the_commands_import_without_unix_only_modules():
    # Python refuses to import a module that is None in sys.modules.
    code = (
        "import sys\n"
        "for name in ['asyncssh', 'resource', 'termios', 'tty', 'numba']:\n"
        "    sys.modules[name] = None\n"
        "import tdlab.cli.main, tdlab.classroom.host, tdlab.classroom.teacher, tdlab.tui.dialogs"
    )
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.stderr == ""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("pic", "picture"), ("open cl", "cliff"), ("run -m q-le", "q-learning"), ("lesson tri", "triad")],
)
def test_the_shell_completes_names(typed, offered):
    completion_request = {
        "_TDLAB_COMPLETE": "complete_bash",
        "COMP_WORDS": f"tdlab {typed}",
        "COMP_CWORD": str(len(typed.split())),  # the index of the word to complete
    }
    completions = subprocess.check_output(TDLAB, env=os.environ | completion_request, text=True)
    assert completions.split() == [offered]
