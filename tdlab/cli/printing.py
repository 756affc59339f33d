"""The commands that print their results: `run`, `solve`, `compare`, `figure`, `worksheet` and `list`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from tdlab.cli.shared import (
    Csv,
    DisplayOptions,
    Json,
    ResultOptions,
    SetupOptions,
    check_one_format,
    completer_for,
    say,
    text_option,
)
from tdlab.errors import InputError
from tdlab.files import write_csv
from tdlab.lab.export import estimate_rows
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.setup import EPISODES, LAST_STEP, STEPS, Setup, check_episodes_end
from tdlab.learning.episodes import MAX_EPISODE_LENGTH
from tdlab.outputs import check_outputs
from tdlab.words import plural

# Each of these is needed by only some commands, and importing them all would slow the others.
lazy from tdlab.cli import output, reports, studies
lazy from tdlab.cli.worksheet import (
    ANSWER_COLUMNS,
    Worksheet,
    as_html,
    as_markdown,
    read_or_create_secret,
    write_worksheets,
)
lazy from tdlab.experiments.estimates_picture import save_estimates
lazy from tdlab.experiments.experiment import plan
lazy from tdlab.experiments.figures import FIGURES, Study, find_figure
lazy from tdlab.experiments.pictures import check_plottable
lazy from tdlab.lab.by_hand import can_be_worked_by_hand
lazy from tdlab.lab.log import MAX_LOGGED_STEPS, write_log
lazy from tdlab.lessons.worksheets import SMALLER, find_exercise, read_seeds

SECONDS_PER_TURN = 0.05  # how long one lab learns before another has a turn
MAX_DEFAULT_WORKSHEET_METHODS = 2

Episodes = Annotated[str | None, text_option(help="How many episodes to learn from.")]
Steps = Annotated[str | None, text_option(help="Or how many transitions.")]
Runs = Annotated[str | None, text_option(help="How many independent runs.")]


class RunLength(NamedTuple):
    """How long to learn for."""

    number: int
    counts_episodes: bool  # If this is false, the number is of steps.


def run(
    setup_options: SetupOptions,
    display: DisplayOptions,
    episodes: Episodes = None,
    steps: Steps = None,
    json: Json = False,
    csv: Csv = False,
    log: Annotated[
        Path | None, text_option(help="Also write every update to this CSV file.", metavar="FILE")
    ] = None,
    plot: Annotated[
        Path | None, text_option(help="Also draw the estimates: .png, .svg or .pdf.", metavar="FILE")
    ] = None,
) -> None:
    """Learn without a screen, and print the estimates beside the truth."""
    check_one_format(json, csv)
    if plot:
        check_plottable(plot)
    setup, saved_step = setup_options.open()
    printer = output.Printer(display.terminal_palette())
    length = _read_run_length(setup, saved_step, episodes, steps)
    _check_run_length(setup, length, is_logged=log is not None)
    check_outputs(log, plot)

    labs = _learn_separately(setup, length)
    learners = [lab.learners[0] for lab in labs]
    final_setup = labs[0].now
    if log:
        with output.progress("writing") as show_progress:
            for fraction_done in write_log(learners, log):
                show_progress(fraction_done)

    if json:
        output.print_json(reports.run_as_json(setup, learners))
    elif csv:
        write_csv(sys.stdout, estimate_rows(learners))
    else:
        reports.print_run(printer, final_setup, learners)
    print_caveat = say if json or csv else printer.print_line
    for caveat in _distinct_caveats(learners):
        print_caveat(caveat)

    if plot:
        unit = "episode" if length.counts_episodes else "step"
        title = f"{reports.describe_setup(final_setup)}: after {plural(length.number, unit)}"
        save_estimates(learners, title, plot)
        say(f"Saved {plot}.")


def _read_run_length(setup: Setup, saved_step: int, episodes: str | None, steps: str | None) -> RunLength:
    """Return the length that --episodes or --steps gives. A saved lab or a recording needs neither."""
    default_steps = saved_step
    if not default_steps and setup.recording:
        default_steps = len(setup.recording)
    has_both = episodes is not None and steps is not None
    has_neither = episodes is None and steps is None
    if has_both or (has_neither and not default_steps):
        raise InputError("Say how long to learn, with either --episodes N or --steps N.")
    if episodes:
        return RunLength(int(EPISODES.read(episodes)), counts_episodes=True)
    return RunLength(int(STEPS.read(steps or default_steps)), counts_episodes=False)


def _check_run_length(setup: Setup, length: RunLength, is_logged: bool) -> None:
    """Raise an InputError if the run might never end, or is likely to take more steps than are allowed."""
    expected_steps = float(length.number)
    if length.counts_episodes:
        expected_steps = 0.0
        for spec in setup.specs:
            check_episodes_end(setup, spec)
            episode_length = min(setup.task(spec).episode_length, setup.max_steps or MAX_EPISODE_LENGTH)
            expected_steps = max(expected_steps, length.number * episode_length)

    limit = MAX_LOGGED_STEPS if is_logged else LAST_STEP
    if setup.recording and len(setup.recording) <= limit:
        return  # The run stops when the recording does.
    if expected_steps > limit:
        limited = "a log" if is_logged else "a run"
        raise InputError(
            f"That is about {expected_steps:.0e} steps, and the limit for {limited} is {limit:,}."
        )


def _learn_separately(setup: Setup, length: RunLength) -> list[Lab]:
    """Run each of the setup's methods in a lab of its own, and return the finished labs.

    They need separate labs because methods that choose their actions finish episodes at different steps.
    """
    with output.progress("learning") as show_progress:
        labs = [Lab(setup.only(index)) for index in range(len(setup.specs))]
        for lab in labs:
            lab.patience = SECONDS_PER_TURN
            if length.counts_episodes:
                lab.run(episodes=length.number)
            else:
                lab.run(steps=length.number)
        # The labs are kept level with each other, so that they can share a live environment's steps.
        while busy_labs := [lab for lab in labs if lab.busy]:
            furthest_behind = min(busy_labs, key=lambda lab: lab.learners[0].steps)
            furthest_behind.work(SECONDS_PER_TURN)
            fractions_done = [lab.progress if lab.busy else 1.0 for lab in labs]
            show_progress(sum(fractions_done) / len(labs))
    return labs


def _distinct_caveats(learners: list[Learner]) -> list[str]:
    """Return the learners' warnings about their results, in order and without repeats."""
    return list(dict.fromkeys(learner.caveat for learner in learners if learner.caveat))


def solve(setup_options: SetupOptions, display: DisplayOptions, json: Json = False) -> None:
    """Print the exact values of a policy."""
    setup = setup_options.current_setup()
    if not setup.world.has_model:
        raise InputError(f"{setup.world.name} has no table to solve. tdlab run estimates its values.")
    if json:
        task = setup.task()
        output.print_json({"values": output.values_by_state_name(setup.world, task.truth)})
        if task.no_value:
            say(f"null means {task.no_value}.")
    else:
        reports.print_solution(output.Printer(display.terminal_palette()), setup)


def compare(
    setup_options: SetupOptions,
    display: DisplayOptions,
    result_options: ResultOptions,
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
    palette = display.terminal_palette()
    setup = setup_options.current_setup()
    check_outputs(result_options.plot)
    study = studies.run_study(lambda: Study(plan(setup, runs, episodes, steps, state, sweep)))
    studies.report_study(study, result_options, palette)


def figure(
    display: DisplayOptions,
    result_options: ResultOptions,
    name: Annotated[
        str | None,
        typer.Argument(
            help="Leave it out for the list.", show_default=False, autocompletion=completer_for(FIGURES)
        ),
    ] = None,
    runs: Runs = None,
    seed: Annotated[str, text_option(help="Picks the experience (0).")] = "0",
) -> None:
    """Compute a textbook figure afresh."""
    palette = display.terminal_palette()
    if name:
        check_outputs(result_options.plot)
        study = studies.run_study(lambda: find_figure(name).start(runs, seed))
        studies.report_study(study, result_options, palette)
    elif result_options.json:
        output.print_json({"figures": {name: entry.title for name, entry in FIGURES.items()}})
    else:
        rows = [(name, entry.title, entry.world) for name, entry in FIGURES.items()]
        output.Printer(palette).print_table(("figure", "shows", "world"), rows, is_numeric=False)


def worksheet(
    setup_options: SetupOptions,
    key: Annotated[bool, typer.Option("--key", help="Print the worked answers instead.")] = False,
    out: Annotated[
        Path | None, text_option(help="Write a sheet and a key for each seed here.", metavar="FOLDER")
    ] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="Make a sheet whose key only you can print.")
    ] = False,
    html: Annotated[bool, typer.Option("--html", help="Make printable HTML in place of Markdown.")] = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Print an exercise to work by hand, in Markdown. Each --seed gives another; 1-30 gives a class's."""
    check_one_format(json, csv)
    if html and (json or csv) and not out:
        raise InputError("Choose one of --html, --json and --csv, or add --out FOLDER for the HTML.")
    typed_seeds = None if setup_options.seed is None else read_seeds(setup_options.seed)
    setup = _worksheet_setup(setup_options)
    seeds = typed_seeds or [setup.seed]
    if len(seeds) > 1 and not (out or html or json or csv):
        raise InputError(
            "Several seeds need a folder: add --out FOLDER. "
            "Or ask for one document with --html, or for the keys as --json or --csv."
        )
    if len(seeds) > 1 and setup.recording:
        raise InputError("Recorded episodes make the same sheet for every seed, so give only one.")

    # The search for a short exercise may change any of these settings that the user has not chosen.
    adjustable_settings = ("alpha", "gamma", "init", "policy")
    fixed_settings = [name for name in adjustable_settings if getattr(setup_options, name) is not None]
    secret = read_or_create_secret() if blind else None
    sheets = []
    with output.progress("worksheets") as show_progress:
        for seed in seeds:
            exercise = find_exercise(replace(setup, seed=seed), fixed_settings, secret)
            sheets.append(Worksheet(exercise, seed, secret))
            show_progress(len(sheets) / len(seeds))

    if out:
        write_worksheets(sheets, out, html)
        say(f"Wrote {plural(len(sheets), 'sheet')} to {out / 'sheets'}, and the answers to {out / 'keys'}.")
    answers = [row for sheet in sheets for row in sheet.answers()]
    if json:
        output.print_json({"answers": [dict(zip(ANSWER_COLUMNS, row, strict=True)) for row in answers]})
    elif csv:
        write_csv(sys.stdout, [ANSWER_COLUMNS, *answers])
    elif not out:
        text = as_html(sheets, key) if html else as_markdown(sheets[0], key)
        sys.stdout.buffer.write(text.encode())


def _worksheet_setup(setup_options: SetupOptions) -> Setup:
    """Return the setup for a worksheet, whose defaults are a small world and methods to work by hand."""
    world_name = (setup_options.world or "").lower()
    small_world_options = [f"{name}={value}" for name, value in SMALLER.get(world_name, {}).items()]
    world_options = small_world_options + (setup_options.set or [])
    # The seed is left out because here it can be a range.
    setup = replace(setup_options, set=world_options, seed=None).current_setup()
    if setup_options.method:
        return setup
    simple_specs = tuple(spec for spec in setup.specs if can_be_worked_by_hand(spec.method))
    return replace(setup, specs=simple_specs[:MAX_DEFAULT_WORKSHEET_METHODS] or setup.specs)


def list_(display: DisplayOptions, json: Json = False) -> None:
    """List the worlds and methods, with their options."""
    if json:
        output.print_json(reports.catalogue_as_json())
    else:
        reports.print_catalogue(output.Printer(display.terminal_palette()))
