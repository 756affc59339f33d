"""The table of commands, and the code that runs one and reports its errors."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated
lazy from importlib import metadata

import typer

from tdlab.cli import checking, picture, printing, screens
from tdlab.cli.shared import expand_option_groups, say
from tdlab.errors import InputError
from tdlab.files import files_read
lazy from tdlab.envs.readers.readings import AmbiguousError

BAD_INPUT_EXIT_CODE = 2
FAILURE_EXIT_CODE = 1
# These options belong to `tdlab` itself. Any other option that comes first is passed to `tdlab open`.
TOP_LEVEL_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")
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


def main(arguments: list[str] | None = None) -> None:
    """Run one command line, and exit. Bad input is reported in a message, with no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:
        arguments = sys.argv[1:]
    arguments = _with_default_command(arguments)
    files_read.clear()  # An earlier command in this process may have read files that this one can replace.
    try:
        app = _build_app(arguments[0])
        app(arguments, prog_name="tdlab")
    except AmbiguousError as error:
        problem, *suggestions = error.lines
        say(f"tdlab: {problem}")
        for suggestion in suggestions:
            say(suggestion)
        sys.exit(BAD_INPUT_EXIT_CODE)
    except InputError as error:
        say(f"tdlab: {error}")
        sys.exit(BAD_INPUT_EXIT_CODE)
    except OSError as error:
        # The results could not be written. Discard them, or Python fails again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` may stop early on purpose.
            say(f"tdlab: {error}")
            sys.exit(FAILURE_EXIT_CODE)


def _with_default_command(arguments: list[str]) -> list[str]:
    """Return the arguments, with `open` in front if they name no command."""
    if "_TDLAB_COMPLETE" in os.environ:
        return [""]  # The shell wants completions, and passes the typed words in environment variables.
    if not arguments:
        return ["open"]
    if arguments[0].startswith("-") and arguments[0] not in TOP_LEVEL_OPTIONS:
        return ["open", *arguments]
    return arguments


def _build_app(first_argument: str) -> typer.Typer:
    """Return a Typer app with the command that the argument names, or with every command if it names none.

    Building commands that will not be run would delay the first frame.
    """
    app = typer.Typer(
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def tdlab(
        version: Annotated[
            bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
        ] = False,
    ) -> None:
        """Watch values being learned from experience. With no command, it opens the simulator."""

    for name, command in COMMANDS.items():
        if name == first_argument or first_argument not in COMMANDS:
            app.command(name)(expand_option_groups(command))
    return app


def _print_version(is_requested: bool) -> None:
    """Print the version and exit, if `--version` was given."""
    if is_requested:
        print(f"tdlab {metadata.version('tdlab')}")
        raise typer.Exit
