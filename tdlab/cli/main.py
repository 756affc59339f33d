"""The commands. Each imports what it needs when it runs, to keep the others quick."""

import os
import sys
from dataclasses import replace
from typing import Annotated

import typer

from tdlab.cli.shared import Given, Json, Look, Results, text_option, with_groups
from tdlab.errors import InputError
from tdlab.experiments.experiment import plan
from tdlab.experiments.figures import FIGURES, Study, find_figure
from tdlab.lab.lab import Lab
from tdlab.lab.setup import EPISODES, STEPS, check_episodes_end
from tdlab.tui.drawing.canvas import harmless

cli = typer.Typer(
    help="Watch values being learned from experience. With no command, it opens the simulator.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
Episodes = Annotated[str | None, text_option(help="How many episodes to learn from.")]
Steps = Annotated[str | None, text_option(help="Or how many transitions.")]
Runs = Annotated[str | None, text_option(help="How many independent runs.")]


@cli.command("open")
@with_groups
def open_(given: Given, look: Look) -> None:
    """Open the simulator."""
    from tdlab.tui.app import TdlabApp, run_app
    from tdlab.tui.desk import Desk

    desk, palette = Desk(Lab(given.setup())), look.palette()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(
            "The simulator needs a terminal. Over SSH, use ssh -t; without a screen, use tdlab run."
        )
    raise typer.Exit(run_app(TdlabApp(desk, palette)))


@cli.command()
@with_groups
def run(given: Given, look: Look, episodes: Episodes = None, steps: Steps = None, json: Json = False) -> None:
    """Learn without a screen, and print the estimates beside the truth."""
    from tdlab.cli import output, reports

    setup, palette = given.setup(), look.palette()
    if (episodes is None) == (steps is None):
        raise InputError("Say how long to learn, with either --episodes N or --steps N.")
    length = (
        {"steps": int(STEPS.read(steps))} if episodes is None else {"episodes": int(EPISODES.read(episodes))}
    )
    if episodes is not None:
        for spec in setup.specs:
            check_episodes_end(setup, spec)
    learners = []
    with output.progress("learning") as show:
        for index, spec in enumerate(setup.specs):  # one at a time: agents that act finish at their own pace
            lab = Lab(replace(setup, specs=(spec,)))
            lab.patience = 0.1
            lab.run(**length)
            while not lab.work(lab.patience):
                show((index + lab.progress) / len(setup.specs))
            learners += lab.learners
    if json:
        output.print_json(reports.run_data(setup, learners))
    else:
        reports.print_run(output.Printer(palette), setup, learners)


@cli.command()
@with_groups
def solve(given: Given, look: Look, json: Json = False) -> None:
    """Print the exact values of a policy."""
    from tdlab.cli import output, reports

    setup = given.setup()
    if json:
        output.print_json({"values": output.by_name(setup.world, setup.task().truth)})
        if why := setup.task().no_value:
            output.say(f"null means {why}.")
    else:
        reports.print_solution(output.Printer(look.palette()), setup)


@cli.command()
@with_groups
def compare(
    given: Given,
    look: Look,
    results: Results,
    runs: Runs = None,
    episodes: Episodes = None,
    steps: Steps = None,
    state: Annotated[
        str | None, text_option(help="Whose bias and variance to show (the start).", metavar="NAME")
    ] = None,
    sweep: Annotated[
        str | None, text_option(help="Such as alpha=0:1:21 or n=1,2,4.", metavar="KEY=VALUES")
    ] = None,
) -> None:
    """Run a setup many times: learning curves, bias and variance, sweeps."""
    from tdlab.cli.studies import deliver

    palette = look.palette()
    deliver(Study(plan(given.setup(), runs, episodes, steps, state, sweep)), results, palette)


@cli.command()
@with_groups
def figure(
    look: Look,
    results: Results,
    name: Annotated[str | None, typer.Argument(help="Leave it out for the list.", show_default=False)] = None,
    runs: Runs = None,
    seed: Annotated[str, text_option(help="Picks the experience (0).")] = "0",
) -> None:
    """Compute a textbook figure afresh."""
    from tdlab.cli import output
    from tdlab.cli.studies import deliver

    palette = look.palette()
    if name:
        deliver(find_figure(name).start(runs, seed), results, palette)
    elif results.json:
        output.print_json({"figures": {name: known.title for name, known in FIGURES.items()}})
    else:
        rows = [(name, known.title, known.world) for name, known in FIGURES.items()]
        output.Printer(palette).table(("figure", "shows", "world"), rows, numbers=False)


@cli.command("list")
@with_groups
def list_(look: Look, json: Json = False) -> None:
    """List the worlds and methods, with their options."""
    from tdlab.cli import output, reports

    if json:
        output.print_json(reports.list_data())
    else:
        reports.print_list(output.Printer(look.palette()))


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"tdlab {version('tdlab')}")
        return
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["open", *arguments]
    try:
        cli(arguments, prog_name="tdlab")
    except InputError as error:
        print(f"tdlab: {harmless(str(error))}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # the reader has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
