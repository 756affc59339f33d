"""The commands. Each imports what it needs when it runs, to keep the others quick."""

import io
import os
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tdlab.cli.shared import Csv, Given, Json, Look, Results, check_one_format, say, text_option, with_groups
from tdlab.errors import InputError
from tdlab.experiments.experiment import plan
from tdlab.experiments.figures import FIGURES, Study, find_figure
from tdlab.files import write_csv
from tdlab.lab.export import estimate_rows, write_log
from tdlab.lab.lab import Lab
from tdlab.lab.saving import read_lab
from tdlab.lab.setup import EPISODES, STEPS, check_episodes_end
from tdlab.lessons.script import load_lesson, titles
from tdlab.options import Option
from tdlab.tui.actions import lessons
from tdlab.tui.desk import Desk

cli = typer.Typer(
    help="Watch values being learned from experience. With no command, it opens the simulator.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
Episodes = Annotated[str | None, text_option(help="How many episodes to learn from.")]
Steps = Annotated[str | None, text_option(help="Or how many transitions.")]
Runs = Annotated[str | None, text_option(help="How many independent runs.")]


def desk_for(given: Given, steps: str | None = None) -> Desk:
    setup, reached = given.opened()
    desk = Desk(Lab(setup))
    desk.tell(setup.note)
    desk.lab.go_to(reached if steps is None else int(STEPS.read(steps)))
    return desk


def need_terminal(otherwise: str = "Without a screen, use tdlab run.") -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(f"The simulator needs a terminal; over SSH, use ssh -t. {otherwise}")


@cli.command("open")
@with_groups
def open_(
    given: Given, look: Look, steps: Annotated[str | None, text_option(help="Start at this step.")] = None
) -> None:
    """Open the simulator."""
    from tdlab.tui.app import TdlabApp, run_app

    desk, palette = desk_for(given, steps), look.palette()
    need_terminal()
    raise typer.Exit(run_app(TdlabApp(desk, palette)))


@cli.command()
@with_groups
def run(
    given: Given,
    look: Look,
    episodes: Episodes = None,
    steps: Steps = None,
    json: Json = False,
    csv: Csv = False,
    log: Annotated[
        Path | None, text_option(help="Also write every update to this CSV file.", metavar="FILE")
    ] = None,
) -> None:
    """Learn without a screen, and print the estimates beside the truth."""
    from tdlab.cli import output, reports

    check_one_format(json, csv)
    (setup, reached), palette = given.opened(), look.palette()
    reached = reached or (len(setup.recording) if setup.recording else 0)
    if (episodes is None) == (steps is None) and (episodes or not reached):
        raise InputError("Say how long to learn, with either --episodes N or --steps N.")
    length = (
        {"episodes": int(EPISODES.read(episodes))}
        if episodes
        else {"steps": int(STEPS.read(steps or reached))}
    )
    with redirect_stdout(sys.stderr):  # a student's environment may print
        # A lab for each, since agents that act finish their episodes at their own pace.
        labs = [Lab(setup.only(index)) for index in range(len(setup.specs))]
    for spec in setup.specs if episodes else ():
        check_episodes_end(setup, spec)
    with output.progress("learning") as show:
        for index, lab in enumerate(labs):
            lab.patience = 0.1
            lab.run(**length)
            while not lab.work(lab.patience):
                show((index + lab.progress) / len(labs))
    learners = [lab.learners[0] for lab in labs]
    if log:
        with output.progress("writing") as show:
            for share in write_log(learners, log):
                show(share)
    if json:
        output.print_json(reports.run_data(setup, learners))
    elif csv:
        write_csv(sys.stdout, estimate_rows(learners))
    else:
        reports.print_run(output.Printer(palette), labs[0].now, learners)


@cli.command()
@with_groups
def solve(given: Given, look: Look, json: Json = False) -> None:
    """Print the exact values of a policy."""
    from tdlab.cli import output, reports

    setup = given.setup()
    if not setup.world.modelled:
        raise InputError(f"{setup.world.name} has no table to solve. tdlab run estimates its values.")
    if json:
        output.print_json({"values": output.by_name(setup.world, setup.task().truth)})
        if why := setup.task().no_value:
            say(f"null means {why}.")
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


@cli.command()
@with_groups
def host(
    given: Given,
    look: Look,
    port: Annotated[str, text_option(help="The port to listen on (2222); 0 takes any free one.")] = "2222",
    listen: Annotated[
        str, text_option(help="0.0.0.0 opens it to the room (127.0.0.1).", metavar="ADDRESS")
    ] = "127.0.0.1",
    code: Annotated[str | None, text_option("--code", help="The join code (random).", metavar="TEXT")] = None,
    copies: Annotated[
        str | None, text_option(help="How many students may have their own copy (100).")
    ] = None,
    lesson: Annotated[
        str | None, text_option(help="Teach this lesson: a name or a file.", metavar="NAME")
    ] = None,
    self_paced: Annotated[
        bool, typer.Option("--self-paced", help="No teacher's screen: a lab for each student.")
    ] = False,
) -> None:
    """Teach a class over SSH. Students need only ssh."""
    from tdlab.classroom import limits
    from tdlab.classroom.host import Class, TeacherApp
    from tdlab.tui.app import run_app
    from tdlab.tui.pages.classroom import OPEN_UP

    desk, palette = desk_for(given), look.palette()
    if lesson:
        lessons.begin(desk, load_lesson(lesson))
    number = int(Option("port", 0, "", 0, 65535, whole=True).read(port))
    most = int(Option("copies", 0, "", 0, limits.SEATS, whole=True).read(copies or limits.COPIES))
    with Class(desk, palette, listen, number, code, most, self_paced) as hosted:
        if not self_paced:
            need_terminal("Without one, use --self-paced.")
            raise typer.Exit(run_app(TeacherApp(desk, palette, hosted)))
        room = hosted.room
        print(f"Students type:  {room.line}\nJoin code:      {room.code}\nHost key:       {room.fingerprint}")
        print(
            OPEN_UP + " --self-paced" if room.private else "", "ctrl+c ends the class.", sep="\n", flush=True
        )
        hosted.serve_unattended(lambda news: print(news, flush=True))


@cli.command()
@with_groups
def lesson(
    look: Look,
    name: Annotated[
        str | None, typer.Argument(help="A name or a file. Leave it out for the list.", show_default=False)
    ] = None,
) -> None:
    """Take a guided lesson on the live simulator."""
    from tdlab.cli import output
    from tdlab.tui.app import TdlabApp, run_app

    palette = look.palette()
    if not name:
        output.Printer(palette).table(("lesson", "shows"), titles().items(), numbers=False)
        return
    script = load_lesson(name)
    desk = Desk(Lab(read_lab(script.labs[0])[0]))
    lessons.begin(desk, script)
    need_terminal("")
    raise typer.Exit(run_app(TdlabApp(desk, palette)))


@cli.command()
@with_groups
def worksheet(
    given: Given,
    key: Annotated[bool, typer.Option("--key", help="Print the worked answers instead.")] = False,
) -> None:
    """Print an exercise to work by hand, in Markdown. Each --seed gives another."""
    from tdlab.cli.worksheet import worksheet
    from tdlab.lessons.worksheets import SMALLER, by_hand, find_exercise

    smaller = [f"{option}={value}" for option, value in SMALLER.get((given.world or "").lower(), {}).items()]
    setup = replace(given, set=smaller + (given.set or [])).setup()
    if not given.method:
        setup = replace(
            setup, specs=tuple(spec for spec in setup.specs if by_hand(spec.method))[:2] or setup.specs
        )
    fixed = [name for name in ("alpha", "gamma", "init", "policy") if getattr(given, name) is not None]
    sys.stdout.buffer.write(worksheet(find_exercise(setup, fixed), setup.seed, key).encode())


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
        cli(arguments, prog_name="tdlab")
    except InputError as error:
        say(f"tdlab: {error}")
        sys.exit(2)
    except BrokenPipeError:  # the reader has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
