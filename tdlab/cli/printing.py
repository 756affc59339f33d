"""The commands that print. Each imports what it needs when it runs, to keep the others quick."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tdlab.cli.shared import Csv, Given, Json, Look, Results, check_one_format, offering, say, text_option
from tdlab.errors import InputError
from tdlab.experiments.experiment import plan
from tdlab.experiments.figures import FIGURES, Study, find_figure
from tdlab.experiments.pictures import check_plottable
from tdlab.files import write_csv
from tdlab.lab.by_hand import can_be_worked_by_hand
from tdlab.lab.export import estimate_rows
from tdlab.lab.lab import Lab
from tdlab.lab.log import MAX_LOGGED_STEPS, write_log
from tdlab.lab.setup import EPISODES, LAST_STEP, STEPS, Setup, check_episodes_end
from tdlab.learning.episodes import MAX_EPISODE_LENGTH
from tdlab.outputs import check_outputs
from tdlab.words import plural

Episodes = Annotated[str | None, text_option(help="How many episodes to learn from.")]
Steps = Annotated[str | None, text_option(help="Or how many transitions.")]
Runs = Annotated[str | None, text_option(help="How many independent runs.")]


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
    plot: Annotated[
        Path | None, text_option(help="Also draw the estimates: .png, .svg or .pdf.", metavar="FILE")
    ] = None,
) -> None:
    """Learn without a screen, and print the estimates beside the truth."""
    from tdlab.cli import output, reports

    check_one_format(json, csv)
    if plot:
        check_plottable(plot)
    (setup, reached), palette = given.opened(), look.palette()
    reached = reached or (len(setup.recording) if setup.recording else 0)
    if (episodes is None) == (steps is None) and (episodes or not reached):
        raise InputError("Say how long to learn, with either --episodes N or --steps N.")
    length = (
        {"episodes": int(EPISODES.read(episodes))}
        if episodes
        else {"steps": int(STEPS.read(steps or reached))}
    )
    _check_run(setup, length, log)
    check_outputs(log, plot)
    with output.progress("learning") as show:
        # A lab for each, since agents that act finish their episodes at their own pace.
        labs = [Lab(setup.only(index)) for index in range(len(setup.specs))]
        for lab in labs:
            lab.patience = 0.05
            lab.run(**length)
        # They keep abreast, so that they can share a live environment's steps.
        while busy := [lab for lab in labs if lab.busy]:
            min(busy, key=lambda lab: lab.learners[0].steps).work(0.05)
            show(sum(lab.progress if lab.busy else 1.0 for lab in labs) / len(labs))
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
    for caveat in dict.fromkeys(learner.caveat for learner in learners if learner.caveat):
        if json or csv:
            say(caveat)
        else:
            output.Printer(palette).line(caveat)
    if plot:
        from tdlab.experiments.estimates_picture import save_estimates

        ((unit, count),) = length.items()
        save_estimates(learners, f"{reports.heading(labs[0].now)}: after {plural(count, unit[:-1])}", plot)
        say(f"Saved {plot}.")


def _check_run(setup: Setup, length: dict[str, int], log: Path | None) -> None:
    steps = float(length.get("steps", 0))
    for spec in setup.specs if "episodes" in length else ():
        check_episodes_end(setup, spec)
        usual = min(setup.task(spec).episode_length, setup.max_steps or MAX_EPISODE_LENGTH)
        steps = max(steps, length["episodes"] * usual)
    most, what = (MAX_LOGGED_STEPS, "a log") if log else (LAST_STEP, "a run")
    if min(steps, len(setup.recording) if setup.recording else steps) > most:
        raise InputError(f"That is about {steps:.0e} steps, and the limit for {what} is {most:,}.")


def solve(given: Given, look: Look, json: Json = False) -> None:
    """Print the exact values of a policy."""
    from tdlab.cli import output, reports

    setup = given.setup()
    if not setup.world.has_model:
        raise InputError(f"{setup.world.name} has no table to solve. tdlab run estimates its values.")
    if json:
        output.print_json({"values": output.by_name(setup.world, setup.task().truth)})
        if why := setup.task().no_value:
            say(f"null means {why}.")
    else:
        reports.print_solution(output.Printer(look.palette()), setup)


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
    setup = given.setup()
    check_outputs(results.plot)
    deliver(
        lambda: Study(plan(setup, runs, episodes, steps, state, sweep)),
        results,
        palette,
    )


def figure(
    look: Look,
    results: Results,
    name: Annotated[
        str | None,
        typer.Argument(
            help="Leave it out for the list.", show_default=False, autocompletion=offering(FIGURES)
        ),
    ] = None,
    runs: Runs = None,
    seed: Annotated[str, text_option(help="Picks the experience (0).")] = "0",
) -> None:
    """Compute a textbook figure afresh."""
    from tdlab.cli import output
    from tdlab.cli.studies import deliver

    palette = look.palette()
    if name:
        check_outputs(results.plot)
        deliver(lambda: find_figure(name).start(runs, seed), results, palette)
    elif results.json:
        output.print_json({"figures": {name: known.title for name, known in FIGURES.items()}})
    else:
        rows = [(name, known.title, known.world) for name, known in FIGURES.items()]
        output.Printer(palette).table(("figure", "shows", "world"), rows, numbers=False)


def worksheet(
    given: Given,
    key: Annotated[bool, typer.Option("--key", help="Print the worked answers instead.")] = False,
    out: Annotated[
        Path | None, text_option(help="Write a sheet and a key for each seed here.", metavar="FOLDER")
    ] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="Make a sheet whose key only you can print.")
    ] = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Print an exercise to work by hand, in Markdown. Each --seed gives another; 1-30 gives a class's."""
    from tdlab.cli import output
    from tdlab.cli.worksheet import ANSWER, Worksheet, teachers_secret, write_all
    from tdlab.lessons.worksheets import SMALLER, find_exercise, read_seeds

    check_one_format(json, csv)
    smaller = [f"{option}={value}" for option, value in SMALLER.get((given.world or "").lower(), {}).items()]
    seeds = None if given.seed is None else read_seeds(given.seed)
    setup = replace(given, set=smaller + (given.set or []), seed=None).setup()
    seeds = seeds or [setup.seed]
    if len(seeds) > 1 and not (out or json or csv):
        raise InputError(
            "Several seeds need a folder: add --out FOLDER. Or ask for the keys as --json or --csv."
        )
    if len(seeds) > 1 and setup.recording:
        raise InputError("Recorded episodes make the same sheet for every seed, so give only one.")
    if not given.method:
        setup = replace(
            setup,
            specs=tuple(spec for spec in setup.specs if can_be_worked_by_hand(spec.method))[:2]
            or setup.specs,
        )
    fixed = [name for name in ("alpha", "gamma", "init", "policy") if getattr(given, name) is not None]
    secret = teachers_secret() if blind else None
    sheets = []
    with output.progress("worksheets") as show:
        for seed in seeds:
            exercise = find_exercise(replace(setup, seed=seed), fixed, secret)
            sheets.append(Worksheet(exercise, seed, secret))
            show(len(sheets) / len(seeds))
    if out:
        write_all(sheets, out)
        say(f"Wrote {plural(len(sheets), 'sheet')} to {out / 'sheets'}, and the answers to {out / 'keys'}.")
    answers = [row for sheet in sheets for row in sheet.answers()]
    if json:
        output.print_json({"answers": [dict(zip(ANSWER, row, strict=True)) for row in answers]})
    elif csv:
        write_csv(sys.stdout, [ANSWER, *answers])
    elif not out:
        sys.stdout.buffer.write(sheets[0].markdown(key).encode())


def list_(look: Look, json: Json = False) -> None:
    """List the worlds and methods, with their options."""
    from tdlab.cli import output, reports

    if json:
        output.print_json(reports.list_data())
    else:
        reports.print_list(output.Printer(look.palette()))
