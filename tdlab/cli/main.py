"""The table of commands, and how a mistake ends one."""

import io
import os
import sys
from collections.abc import Callable

import typer

from tdlab.cli import checking, printing, screens
from tdlab.cli.shared import say, with_groups
from tdlab.envs.readers.readings import AmbiguousError
from tdlab.errors import InputError

COMMANDS: dict[str, Callable[..., None]] = {
    "open": screens.open_,
    "run": printing.run,
    "solve": printing.solve,
    "compare": printing.compare,
    "figure": printing.figure,
    "lesson": screens.lesson,
    "worksheet": printing.worksheet,
    "starter": checking.starter,
    "check": checking.check,
    "host": screens.host,
    "list": printing.list_,
}


def _cli(wanted: str) -> typer.Typer:
    cli = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @cli.callback()
    def tdlab() -> None:
        """Watch values being learned from experience. With no command, it opens the simulator."""

    for name, command in COMMANDS.items():
        if name == wanted or wanted not in COMMANDS:  # building the others would delay the first frame
            cli.command(name)(with_groups(command))
    return cli


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"tdlab {version('tdlab')}")
        return
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["open", *arguments]
    try:
        _cli(arguments[0])(arguments, prog_name="tdlab")
    except AmbiguousError as error:
        doubt, *offers = error.lines
        for line in (f"tdlab: {doubt}", *offers):
            say(line)
        sys.exit(2)
    except InputError as error:
        say(f"tdlab: {error}")
        sys.exit(2)
    except OSError as error:  # the results had nowhere to go
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # else the reader has seen enough
            say(f"tdlab: {error}")
            sys.exit(1)
