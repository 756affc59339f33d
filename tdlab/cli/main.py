"""The table of commands, and how a mistake ends one."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from tdlab.cli import checking, picture, printing, screens
from tdlab.cli.shared import say, with_groups
from tdlab.envs.readers.readings import AmbiguousError
from tdlab.errors import InputError
from tdlab.files import files_read

OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")
COMMANDS: dict[str, Callable[..., None]] = {
    "open": screens.open_,
    "run": printing.run,
    "solve": printing.solve,
    "compare": printing.compare,
    "figure": printing.figure,
    "picture": picture.picture,
    "lesson": screens.lesson,
    "worksheet": printing.worksheet,
    "starter": checking.starter,
    "check": checking.check,
    "host": screens.host,
    "list": printing.list_,
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tdlab {version('tdlab')}")
        raise typer.Exit


def _cli(wanted: str) -> typer.Typer:
    cli = typer.Typer(
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @cli.callback()
    def tdlab(
        version: Annotated[
            bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
        ] = False,
    ) -> None:
        """Watch values being learned from experience. With no command, it opens the simulator."""

    for name, command in COMMANDS.items():
        if name == wanted or wanted not in COMMANDS:  # building the others would delay the first frame
            cli.command(name)(with_groups(command))
    return cli


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    if "_TDLAB_COMPLETE" in os.environ:  # the shell is asking, and has its words elsewhere
        arguments = [""]
    elif not arguments or (arguments[0].startswith("-") and arguments[0] not in OWN_OPTIONS):
        arguments = ["open", *arguments]
    files_read.clear()  # an earlier command's inputs are not this one's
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
