"""What `run`, `solve` and `list` print, as text and as data for JSON."""

import math
from collections.abc import Sequence

import numpy as np

from tdlab.cli.output import Printer, ValueColumn, values_by_state_name
from tdlab.envs.catalogue import ALIAS, WORLDS
from tdlab.envs.world import Floats, World
from tdlab.exact.fixed_points import Fit
from tdlab.lab.greedy import from_start, greedy_route, policy_value
from tdlab.lab.learner import Learner
from tdlab.lab.on_policy import on_policy_rms, on_policy_values, scoring_note
from tdlab.lab.setup import Setup
from tdlab.learning.parameters import FEATURE_KIND, RATIO
from tdlab.learning.task import Task
from tdlab.methods import METHODS
from tdlab.options import Option, spell
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.wording import limit_words, policy_words, route_words, title
from tdlab.words import plural

MAX_PRINTED_STATES = 600
MAX_PRINTED_WEIGHTS = 12
SMALLEST_DECIMAL = 5e-5  # Anything smaller would round to 0.0000.
SMALLEST_COLOUR_SCALE = 1e-9


def describe_setup(setup: Setup) -> str:
    """Return a heading that gives the world, the policies that are in use, γ and the seed."""
    parts = [setup.world.name]
    if not setup.all_control:  # Control methods choose their own actions.
        only_replays = setup.recording and not setup.world.has_model and not setup.behaviour
        if not only_replays:
            parts.append(f"policy {policy_words(setup.policy)}")
        if setup.behaviour:
            parts.append(f"behaviour {policy_words(setup.behaviour)}")
    parts.append(f"γ={setting(setup.gamma)}")
    if not setup.recording:
        parts.append(f"seed {setup.seed}")
    return ", ".join(parts)


def _format_number(value: float, nan_text: str) -> str:
    """Return the value to four decimal places, or in scientific notation if it would round to 0."""
    if math.isnan(value):
        return nan_text
    if 0 < abs(value) < SMALLEST_DECIMAL:
        return f"{value:.2e}"
    return f"{value:.4f}"


def _format_error(error: float, learner: Learner) -> str:
    """Return one of the learner's errors as text. If it is NaN, say whether the learner diverged."""
    return _format_number(error, "diverged" if learner.diverged else "none")


# `tdlab run --json`


def run_as_json(setup: Setup, learners: Sequence[Learner]) -> dict[str, object]:
    """Return the true values and each learner's results. A learner with other true values lists its own."""
    world = setup.world
    true_values = values_by_state_name(world, learners[0].true_values) if world.has_model else None
    entries = []
    for learner in learners:
        entry = _learner_as_json(world, learner)
        if world.has_model and learner.task is not learners[0].task:
            entry["true_values"] = values_by_state_name(world, learner.true_values)
        entries.append(entry)
    return {"true_values": true_values, "learners": entries}


def _learner_as_json(world: World, learner: Learner) -> dict[str, object]:
    """Return a learner's results, with any action values, on-policy values and weights that it has."""
    entry: dict[str, object] = {
        "method": learner.method.name,
        "parameters": learner.spec.parameters(learner.task),
        "steps": learner.steps,
        "episodes": learner.episodes,
        "cut_episodes": learner.cut_episodes,
        "rms": learner.rms,
        "diverged": learner.diverged,
        "values": values_by_state_name(world, learner.values),
    }
    action_numbers = learner.action_numbers
    if action_numbers:
        entry[action_numbers.key] = _by_state_and_action_name(learner, action_numbers.by_pair)
    exploring_values = on_policy_values(learner)
    if exploring_values is not None:
        entry["on_policy_values"] = values_by_state_name(world, exploring_values)
        entry["on_policy_rms"] = on_policy_rms(learner)
    if learner.weights is not None:
        entry["weights"] = learner.weights.tolist()
        entry["best_fit"] = _fit_as_json(learner, learner.best_fit)
        entry["fixed_point"] = _fit_as_json(learner, learner.fixed_point)
    return entry


def _by_state_and_action_name(learner: Learner, by_pair: Floats) -> dict[str, dict[str, float]]:
    """Return an array of numbers for state-action pairs as {state: {action: number}}."""
    world = learner.setup.world
    numbers = by_pair.tolist()
    return {
        world.states[state]: {world.action_name(pair): numbers[pair] for pair in learner.open_pairs(state)}
        for state in _reported_nonterminal_states(world)
    }


def _reported_nonterminal_states(world: World) -> list[int]:
    return [state for state in world.reported_states if world.nonterminal[state]]


def _fit_as_json(learner: Learner, fit: Fit | None) -> dict[str, object] | None:
    """Return the weights of an exact linear fit, its RMS error and whether it is stable."""
    if not fit:
        return None
    return {"weights": fit.weights.tolist(), "rms": learner.error_of(fit.values), "stable": fit.stable}


# `tdlab run` and `tdlab solve`


def print_run(printer: Printer, setup: Setup, learners: Sequence[Learner]) -> None:
    """Print the estimates beside the true values, and then how well each learner did."""
    printer.print_line(describe_setup(setup), "bold")
    _print_estimates(printer, setup.world, learners)
    printer.print_line()
    _print_error_table(printer, setup, learners)
    _print_on_policy_errors(printer, learners)
    for learner in learners:
        _print_weights(printer, learner)
    for learner in learners:
        if learner.method.purpose.chooses_actions and setup.world.has_model:
            _print_greedy_policy(printer, setup.world, learner)


def print_solution(printer: Printer, setup: Setup) -> None:
    """Print the true values of the setup's policy, under a heading."""
    task = setup.task()
    heading = f"{setup.world.name}, policy {policy_words(setup.policy)}, γ={setting(setup.gamma)}"
    printer.print_line(heading, "bold")
    _print_values(printer, setup.world, [ValueColumn("true value", task.truth, "none")], task, task.scale)


def _print_estimates(printer: Printer, world: World, learners: Sequence[Learner]) -> None:
    """Print the true values, if they are known, and every learner's estimates on one colour scale."""
    task = learners[0].task
    columns = []
    if world.has_model:
        scale = task.scale
        truths = {learner.method.purpose.truth_name: learner.task.truth for learner in learners}
        columns += [ValueColumn(name, truth, "none") for name, truth in truths.items()]
    else:
        scale = max(np.nanmax(np.abs(learner.values), initial=SMALLEST_COLOUR_SCALE) for learner in learners)
    columns += [ValueColumn(title(learner.spec), learner.values, "diverged") for learner in learners]
    _print_values(printer, world, columns, task, scale)


def _print_values(
    printer: Printer, world: World, columns: Sequence[ValueColumn], task: Task, scale: float
) -> None:
    """Print state values as maps if they fit, or else as a table, and explain any that do not exist."""
    if printer.can_print_maps(world):
        printer.print_maps(world, columns, scale)
    else:
        _print_value_table(printer, world, columns)
    if task.no_value and world.has_model:
        printer.print_line(f'"none" means {task.no_value}.')


def _print_value_table(printer: Printer, world: World, columns: Sequence[ValueColumn]) -> None:
    """Print a row of values for each nonterminal state, up to a limit, and count those left out."""
    states = _reported_nonterminal_states(world)
    rows = []
    for state in states[:MAX_PRINTED_STATES]:
        cells = [_format_number(column.values[state], column.nan_text) for column in columns]
        rows.append([world.states[state], *cells])
    printer.print_line()
    printer.print_table(["state", *(column.title for column in columns)], rows)
    left_out = len(states) - MAX_PRINTED_STATES
    if left_out > 0:
        printer.print_line(f"... and {plural(left_out, 'more state')}; --json has them all.")


def _print_error_table(printer: Printer, setup: Setup, learners: Sequence[Learner]) -> None:
    """Print a row for each learner, with how much experience it has had and its RMS error."""
    error_heading = "RMS error by visits" if setup.weighting == "visits" else "RMS error"
    rows = []
    for learner in learners:
        error = _format_error(learner.rms, learner)
        rows.append((title(learner.spec), f"{learner.episodes:,}", f"{learner.steps:,}", error))
    printer.print_table(("method", "episodes", "steps", error_heading), rows)


def _print_on_policy_errors(printer: Printer, learners: Sequence[Learner]) -> None:
    """Explain the RMS error of on-policy control methods, and give their error against what they learn."""
    errors = []
    for learner in learners:
        error = on_policy_rms(learner)
        if error is not None:
            errors.append((learner, error))
    if errors:
        printer.print_line(scoring_note(learner.spec for learner, _ in errors))
    for learner, error in errors:
        if learner.method.takes("epsilon"):
            target = f"the best ε-greedy values (ε={learner.epsilon:.3g})"
        else:
            target = "the values of its present policy"
        error_text = _format_error(error, learner)
        printer.print_line(f"  {learner.method.title}: RMS error {error_text} against {target}.")


def _print_weights(printer: Printer, learner: Learner) -> None:
    """Print the first weights of a learner that has features, and the errors that those features allow."""
    weights = learner.weights
    if weights is None:
        return
    texts = [_format_number(weight, "diverged") for weight in weights[:MAX_PRINTED_WEIGHTS].tolist()]
    if len(weights) > MAX_PRINTED_WEIGHTS:
        texts.append("...")
    printer.print_line(f"{title(learner.spec)}: w = {' '.join(texts)}")
    limits = limit_words(learner, learner.best_fit, learner.fixed_point)
    if limits:
        printer.print_line(f"  {'; '.join(limits)}")


def _print_greedy_policy(printer: Printer, world: World, learner: Learner) -> None:
    """Print where the learner's greedy policy leads, and its value from the start beside the optimal one."""
    greedy_value = _format_number(policy_value(learner.task, learner.greedy), "no finite value")
    optimal_value = _format_number(from_start(learner.task, learner.task.truth), "none")
    route = route_words(world, greedy_route(learner))[0]
    printer.print_line(
        f"{learner.method.title}: greedy {route}; worth {greedy_value} (best {optimal_value})."
    )


# `tdlab list`


def catalogue_as_json() -> dict[str, object]:
    """Return every built-in world and method, with its summary and options."""
    worlds = [_entry_as_json(world.name, world.summary, world.all_options) for world in WORLDS.values()]
    methods = [_entry_as_json(method.name, method.summary, method.all_options) for method in METHODS.values()]
    return {"worlds": worlds, "methods": methods}


def _entry_as_json(name: str, summary: str, options: Sequence[Option]) -> dict[str, object]:
    """Return the description of one world or method for `tdlab list --json`."""
    options_by_name = {
        option.name: {"default": option.default, "allowed": option.allowed, "meaning": option.meaning}
        for option in options
    }
    return {"name": name, "summary": summary, "options": options_by_name}


def format_defaults(options: Sequence[Option]) -> str:
    """Return the options with their defaults, such as "alpha=0.1 visit=first|every"."""
    return " ".join(f"{option.name}={_format_default(option)}" for option in options)


def _format_default(option: Option) -> str:
    """Return an option's default as text, or all its choices if it takes only certain words."""
    takes_numbers = option.low is not None
    if not takes_numbers:
        return "|".join(option.words) or str(option.default)
    if option.default == 2 / 3:
        return "2/3"
    return spell(option.default)


def print_catalogue(printer: Printer) -> None:
    """Print a table of the built-in worlds and one of the methods, each with notes on shared options."""
    worlds = [(world.name, world.summary, format_defaults(world.options)) for world in WORLDS.values()]
    printer.print_table(("world", "what it is", "--set"), worlds, is_numeric=False)
    printer.print_line(f"Every world also takes alias: {ALIAS.meaning}. A Gymnasium id works as a world too.")
    printer.print_line()

    methods = [(method.name, method.summary, format_defaults(method.options)) for method in METHODS.values()]
    printer.print_table(("method", "what it does", "-m NAME:KEY=VALUE,..."), methods, is_numeric=False)
    printer.print_line("alpha may also be 1/n, the running average, except for true-online and tdc.")
    _print_methods_that_take(printer, RATIO, "; for mc, ordinary|weighted|off")
    _print_methods_that_take(printer, FEATURE_KIND, ", with count=10 and tilings=4")


def _print_methods_that_take(printer: Printer, option: Option, remark: str) -> None:
    """Print a sentence that names the methods which have this option, and that ends with the remark."""
    names = ", ".join(name for name, method in METHODS.items() if method.takes(option.name))
    printer.print_line(f"{names} also take {format_defaults([option])}{remark}.")
