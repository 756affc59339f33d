"""The options that several commands take, and the way that commands send messages to the user."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, redirect_stdout
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

from tdlab.envs.catalogue import WORLDS
from tdlab.errors import InputError
from tdlab.lab.opening import open_setup
from tdlab.lab.setup import Setup
from tdlab.methods import METHODS
from tdlab.options import assignments
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.drawing.palette import THEME, Palette, depth_of
lazy from tdlab.envs.readers.readings import Hints
lazy from tdlab.experiments.pictures import check_plottable

_SETUP_PANEL = "Setup"  # the heading of the setup's options in --help
Json = Annotated[bool, typer.Option("--json", help="Print strict JSON, and nothing else.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print a tidy CSV table, and nothing else.")]


def completer_for(names: Iterable[str]) -> Callable[[str], list[str]]:
    """Return a function that gives the shell the names which start with what the user has typed."""

    def complete(incomplete: str) -> list[str]:
        return [name for name in names if name.startswith(incomplete)]

    return complete


def text_option(
    *names: str, help: str, metavar: str = "NUMBER", panel: str | None = None, choices: Iterable[str] = ()
) -> Any:
    """Declare an option whose value Typer does not check.

    tdlab checks it later, so a mistake gets the same message in a command, in the app and in Python.
    `choices` are only for the shell's completion, and `panel` is a heading in --help.
    """
    return typer.Option(
        *names,
        help=help,
        metavar=metavar,
        rich_help_panel=panel,
        show_default=False,
        autocompletion=completer_for(choices),
    )


@dataclass(frozen=True)
class SetupOptions:
    """The options that choose a world, its methods and their settings, as the user typed them."""

    world: Annotated[
        str | None,
        typer.Argument(
            help="A built-in world, a Gymnasium id, a file or a saved lab.",
            metavar="[WORLD]",
            show_default="gridworld",
            autocompletion=completer_for(WORLDS),
        ),
    ] = None
    method: Annotated[
        list[str] | None,
        text_option(
            "--method",
            "-m",
            help="A method, such as td0, nstep:n=8 or mine.py. Repeat it.",
            choices=METHODS,
            metavar="NAME",
            panel=_SETUP_PANEL,
        ),
    ] = None
    set: Annotated[
        list[str] | None,
        text_option("--set", help="A world option; see tdlab list.", metavar="KEY=VALUE", panel=_SETUP_PANEL),
    ] = None
    policy: Annotated[
        str | None,
        text_option(
            help="uniform, optimal, optimal:epsilon=0.2 or an action.", metavar="NAME", panel=_SETUP_PANEL
        ),
    ] = None
    behaviour: Annotated[
        str | None,
        text_option(
            "--behaviour",
            "--behavior",
            help="The policy to follow, if it is another.",
            metavar="NAME",
            panel=_SETUP_PANEL,
        ),
    ] = None
    gamma: Annotated[str | None, text_option(help="The discount, from 0 to 1.", panel=_SETUP_PANEL)] = None
    alpha: Annotated[
        str | None, text_option(help="Every method's step size: 0 to 1, or 1/n.", panel=_SETUP_PANEL)
    ] = None
    seed: Annotated[str | None, text_option(help="Picks the experience (0).", panel=_SETUP_PANEL)] = None
    init: Annotated[
        str | None,
        text_option(
            help="First estimates: a number, true, or A=1,B=4.", metavar="VALUES", panel=_SETUP_PANEL
        ),
    ] = None
    max_steps: Annotated[str | None, text_option(help="Cut episodes at this length.", panel=_SETUP_PANEL)] = (
        None
    )
    weighting: Annotated[
        str | None,
        text_option(help="Of the states in the error: even, or visits.", metavar="NAME", panel=_SETUP_PANEL),
    ] = None
    from_: Annotated[
        Path | None,
        text_option("--from", help="Learn from these recorded episodes.", metavar="FILE", panel=_SETUP_PANEL),
    ] = None
    columns: Annotated[
        str | None,
        text_option(
            help="What a file's cells are: state,action,reward,-,done.", metavar="NAMES", panel=_SETUP_PANEL
        ),
    ] = None
    legend: Annotated[
        str | None,
        text_option(
            help="What a map's symbols are: '0=floor 1=wall'.", metavar="SYMBOLS", panel=_SETUP_PANEL
        ),
    ] = None
    allow_import: Annotated[
        bool,
        typer.Option(
            "--allow-import",
            help="Let a saved lab run the Python that it names.",
            rich_help_panel=_SETUP_PANEL,
        ),
    ] = False

    def open(self) -> tuple[Setup, int]:
        """Return the setup and the step that a saved lab had reached, and say how any file was read."""
        with redirect_prints_to_stderr():
            setup, saved_step = self.open_with_hints(Hints())
        if setup.note:
            say(setup.note)
        return setup, saved_step

    def open_with_hints(self, extra_hints: Hints) -> tuple[Setup, int]:
        """Return the setup and its saved step, given the user's later answers about how to read a file."""
        typed_hints = Hints(self.columns or "", self.legend or "", assignments(self.set or []))
        hints = typed_hints.joined(extra_hints)
        return open_setup(
            self.world,
            self.method,
            hints.options,
            policy=self.policy,
            behaviour=self.behaviour,
            weighting=self.weighting,
            gamma=self.gamma,
            seed=self.seed,
            init=self.init,
            max_steps=self.max_steps,
            alpha=self.alpha,
            episodes_file=self.from_,
            columns=hints.columns,
            legend=hints.legend,
            allow_import=self.allow_import,
        )

    def current_setup(self) -> Setup:
        """Return a setup with the settings now in force, without a saved lab's earlier changes."""
        setup, saved_step = self.open()
        return setup.at(saved_step)


@dataclass(frozen=True)
class DisplayOptions:
    """The options that choose the colours and characters to draw with."""

    ascii: Annotated[bool, typer.Option("--ascii", help="Draw with ASCII characters only.")] = False
    theme: Annotated[
        str, text_option(help="dark (the default) or light.", metavar="NAME", choices=THEME.words)
    ] = "dark"

    def terminal_palette(self) -> Palette:
        """Return a palette that is limited to the colours and characters that this terminal can show."""
        supports_unicode = sys.stdout.encoding.lower().replace("-", "") == "utf8"
        return Palette(depth_of(os.environ), self._is_dark(), self.ascii or not supports_unicode)

    def picture_palette(self) -> Palette:
        """Return a palette in full colour, since a picture is not limited by the terminal."""
        return Palette("full", self._is_dark(), self.ascii)

    def _is_dark(self) -> bool:
        return THEME.read(self.theme) == "dark"


@dataclass(frozen=True)
class ResultOptions:
    """The options that choose how an experiment's results are printed and saved."""

    json: Json = False
    csv: Csv = False
    plot: Annotated[
        Path | None, text_option(help="Also save the charts: .png, .svg or .pdf.", metavar="FILE")
    ] = None
    log_scale: Annotated[bool, typer.Option("--log-scale", help="Plot on a log scale.")] = False

    def __post_init__(self) -> None:
        check_one_format(self.json, self.csv)
        if self.plot:
            check_plottable(self.plot)


OPTION_GROUPS = (SetupOptions, DisplayOptions, ResultOptions)


def say(message: str) -> None:
    """Print a message on standard error, where it cannot mix with the results."""
    print(printable(message), file=sys.stderr)


def redirect_prints_to_stderr() -> AbstractContextManager[object]:
    """Return a context for running a user's code, which keeps what it prints out of the results."""
    return redirect_stdout(sys.stderr)


def check_one_format(json: bool, csv: bool) -> None:
    """Raise an InputError if both --json and --csv were given."""
    if json and csv:
        raise InputError("Choose either --json or --csv.")


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that Typer sees each field of its dataclass parameters as a separate option.

    Typer reads a function's signature, and has no way to share a group of options between commands.
    """
    parameters = []
    groups = {}
    for parameter in inspect.signature(command).parameters.values():
        if parameter.annotation in OPTION_GROUPS:
            groups[parameter.name] = parameter.annotation
            parameters += _fields_as_parameters(parameter.annotation)
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def call_with_groups(**arguments: Any) -> None:
        """Collect the separate options back into their dataclasses, and call the command."""
        grouped = {}
        for name, group in groups.items():
            group_arguments = {field.name: arguments.pop(field.name) for field in fields(group)}
            grouped[name] = group(**group_arguments)
        command(**grouped, **arguments)

    call_with_groups.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call_with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call_with_groups


def _fields_as_parameters(group: type) -> list[inspect.Parameter]:
    """Return a keyword-only parameter for each field of a dataclass, with its annotation and default."""
    annotations = get_type_hints(group, include_extras=True)
    return [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=annotations[field.name],
        )
        for field in fields(group)
    ]
