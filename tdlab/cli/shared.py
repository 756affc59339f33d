"""The options that several commands take, declared once."""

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
from tdlab.envs.readers.readings import Hints
from tdlab.errors import InputError
from tdlab.experiments.pictures import check_plottable
from tdlab.lab.opening import open_setup
from tdlab.lab.setup import Setup
from tdlab.methods import METHODS
from tdlab.options import assignments
from tdlab.tui.drawing.glyphs import harmless
from tdlab.tui.drawing.palette import THEME, Palette, depth_of

_SETUP = "Setup"
Json = Annotated[bool, typer.Option("--json", help="Print strict JSON, and nothing else.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print a tidy CSV table, and nothing else.")]


def offering(names: Iterable[str]) -> Callable[[str], list[str]]:
    """For the shell's completion."""

    def complete(incomplete: str) -> list[str]:
        return [name for name in names if name.startswith(incomplete)]

    return complete


def text_option(
    *names: str, help: str, metavar: str = "NUMBER", panel: str | None = None, choices: Iterable[str] = ()
) -> Any:
    """Values arrive as text and are checked by tdlab's own options, so each mistake has one wording."""
    return typer.Option(
        *names,
        help=help,
        metavar=metavar,
        rich_help_panel=panel,
        show_default=False,
        autocompletion=offering(choices),
    )


@dataclass(frozen=True)
class Given:
    """A setup as it was typed."""

    world: Annotated[
        str | None,
        typer.Argument(
            help="A built-in world, a Gymnasium id, a file or a saved lab.",
            metavar="[WORLD]",
            show_default="gridworld",
            autocompletion=offering(WORLDS),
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
            panel=_SETUP,
        ),
    ] = None
    set: Annotated[
        list[str] | None,
        text_option("--set", help="A world option; see tdlab list.", metavar="KEY=VALUE", panel=_SETUP),
    ] = None
    policy: Annotated[
        str | None,
        text_option(help="uniform, optimal, optimal:epsilon=0.2 or an action.", metavar="NAME", panel=_SETUP),
    ] = None
    behaviour: Annotated[
        str | None,
        text_option(
            "--behaviour",
            "--behavior",
            help="The policy to follow, if it is another.",
            metavar="NAME",
            panel=_SETUP,
        ),
    ] = None
    gamma: Annotated[str | None, text_option(help="The discount, from 0 to 1.", panel=_SETUP)] = None
    alpha: Annotated[
        str | None, text_option(help="Every method's step size: 0 to 1, or 1/n.", panel=_SETUP)
    ] = None
    seed: Annotated[str | None, text_option(help="Picks the experience (0).", panel=_SETUP)] = None
    init: Annotated[
        str | None,
        text_option(help="First estimates: a number, true, or A=1,B=4.", metavar="VALUES", panel=_SETUP),
    ] = None
    max_steps: Annotated[str | None, text_option(help="Cut episodes at this length.", panel=_SETUP)] = None
    weighting: Annotated[
        str | None,
        text_option(help="Of the states in the error: even, or visits.", metavar="NAME", panel=_SETUP),
    ] = None
    from_: Annotated[
        Path | None,
        text_option("--from", help="Learn from these recorded episodes.", metavar="FILE", panel=_SETUP),
    ] = None
    columns: Annotated[
        str | None,
        text_option(
            help="What a file's cells are: state,action,reward,-,done.", metavar="NAMES", panel=_SETUP
        ),
    ] = None
    legend: Annotated[
        str | None,
        text_option(help="What a map's symbols are: '0=floor 1=wall'.", metavar="SYMBOLS", panel=_SETUP),
    ] = None
    allow_import: Annotated[
        bool,
        typer.Option(
            "--allow-import", help="Let a saved lab run the Python that it names.", rich_help_panel=_SETUP
        ),
    ] = False

    def opened(self) -> tuple[Setup, int]:
        """The setup, and the step that a saved lab had reached. It says how any file was read."""
        with aside():
            setup, step = self.read(Hints())
        if setup.note:
            say(setup.note)
        return setup, step

    def read(self, answers: Hints) -> tuple[Setup, int]:
        """With what the user has since said about a file."""
        hints = Hints(self.columns or "", self.legend or "", assignments(self.set or [])).joined(answers)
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

    def setup(self) -> Setup:
        """The settings in force, without any history."""
        setup, step = self.opened()
        return setup.at(step)


@dataclass(frozen=True)
class Look:
    """How to draw."""

    ascii: Annotated[bool, typer.Option("--ascii", help="Draw with ASCII characters only.")] = False
    theme: Annotated[
        str, text_option(help="dark (the default) or light.", metavar="NAME", choices=THEME.words)
    ] = "dark"

    def palette(self) -> Palette:
        unicode = sys.stdout.encoding.lower().replace("-", "") == "utf8"
        return Palette(depth_of(os.environ), THEME.read(self.theme) == "dark", self.ascii or not unicode)

    def picture_palette(self) -> Palette:
        """Whatever the terminal can show."""
        return Palette("full", THEME.read(self.theme) == "dark", self.ascii)


@dataclass(frozen=True)
class Results:
    """Where an experiment's results go."""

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


def say(message: str) -> None:
    """A message for the user, apart from the results."""
    print(harmless(message), file=sys.stderr)


def aside() -> AbstractContextManager[object]:
    """Around any work that may run a student's environment, whose prints must not mix with the results."""
    return redirect_stdout(sys.stderr)


def check_one_format(json: bool, csv: bool) -> None:
    if json and csv:
        raise InputError("Choose either --json or --csv.")


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each parameter that is one of the groups above into the options that are its fields."""
    parameters, groups = [], {}
    for parameter in inspect.signature(command).parameters.values():
        if parameter.annotation in (Given, Look, Results):
            group = groups[parameter.name] = parameter.annotation
            hints = get_type_hints(group, include_extras=True)
            parameters += [
                parameter.replace(name=f.name, annotation=hints[f.name], default=f.default)
                for f in fields(group)
            ]
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        built = {
            name: group(**{f.name: values.pop(f.name) for f in fields(group)})
            for name, group in groups.items()
        }
        command(**built, **values)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    spread.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return spread
