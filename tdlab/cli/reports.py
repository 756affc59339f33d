"""What `run`, `solve` and `list` print."""

from collections.abc import Sequence

import numpy as np

from tdlab.cli.output import Printer, by_name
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

MAX_ROWS, MAX_WEIGHTS = 600, 12


def decimal(value: float, missing: str) -> str:
    if value != value:
        return missing
    return f"{value:.2e}" if 0 < abs(value) < 5e-5 else f"{value:.4f}"


def heading(setup: Setup, learning: bool = True) -> str:
    acting = learning and setup.all_control
    unused = acting or (setup.recording and not setup.world.has_model and not setup.behaviour)
    words = [
        setup.world.name,
        *([] if unused else [f"policy {policy_words(setup.policy)}"]),
        *(
            [f"behaviour {policy_words(setup.behaviour)}"]
            if learning and setup.behaviour and not acting
            else []
        ),
        f"γ={setting(setup.gamma)}",
    ]
    return ", ".join([*words, *([f"seed {setup.seed}"] if learning and not setup.recording else [])])


def _by_action(learner: Learner, by_pair: Floats) -> dict[str, dict[str, float]]:
    world = learner.setup.world
    q = by_pair.tolist()
    live = (state for state in world.reported_states if world.nonterminal[state])
    return {
        world.states[state]: {world.action_name(pair): q[pair] for pair in learner.open_pairs(state)}
        for state in live
    }


def _of_actions(learner: Learner) -> dict[str, object]:
    numbers = learner.action_numbers
    return {numbers.key: _by_action(learner, numbers.by_pair)} if numbers else {}


def _of_exploring_policy(learner: Learner) -> dict[str, object]:
    values = on_policy_values(learner)
    if values is None:
        return {}
    return {"on_policy_values": by_name(learner.setup.world, values), "on_policy_rms": on_policy_rms(learner)}


def _print_on_policy_errors(out: Printer, learners: Sequence[Learner]) -> None:
    """Explain the RMS error of on-policy control methods, and give their error against what they learn."""
    errors = [(learner, error) for learner in learners if (error := on_policy_rms(learner)) is not None]
    if errors:
        out.line(scoring_note(learner.spec for learner, _ in errors))
    for learner, error in errors:
        aim = "the values of its present policy"
        if learner.method.takes("epsilon"):
            aim = f"the best ε-greedy values (ε={learner.epsilon:.3g})"
        figure = decimal(error, "diverged" if learner.diverged else "none")
        out.line(f"  {learner.method.title}: RMS error {figure} against {aim}.")


def _of_features(learner: Learner) -> dict[str, object]:
    if learner.weights is None:
        return {}

    def data(fit: Fit | None) -> dict[str, object] | None:
        if not fit:
            return None
        error = learner.error_of(fit.values)
        return {"weights": fit.weights.tolist(), "rms": error, "stable": fit.stable}

    return {
        "weights": learner.weights.tolist(),
        "best_fit": data(learner.best_fit),
        "fixed_point": data(learner.fixed_point),
    }


def _print_features(out: Printer, learner: Learner) -> None:
    if (weights := learner.weights) is None:
        return
    shown = " ".join(decimal(weight, "diverged") for weight in weights[:MAX_WEIGHTS].tolist())
    out.line(f"{title(learner.spec)}: w = {shown}{' ...' if len(weights) > MAX_WEIGHTS else ''}")
    if limits := limit_words(learner, learner.best_fit, learner.fixed_point):
        out.line(f"  {'; '.join(limits)}")


def run_data(setup: Setup, learners: Sequence[Learner]) -> dict[str, object]:
    world = setup.world
    return {
        "true_values": by_name(world, learners[0].true_values) if world.has_model else None,
        "learners": [
            {
                "method": learner.method.name,
                "parameters": learner.spec.parameters(learner.task),
                "steps": learner.steps,
                "episodes": learner.episodes,
                "cut_episodes": learner.cut_episodes,
                "rms": learner.rms,
                "diverged": learner.diverged,
                "values": by_name(world, learner.values),
            }
            | _of_actions(learner)
            | _of_exploring_policy(learner)
            | _of_features(learner)
            | (
                {}
                if learner.task is learners[0].task or not world.has_model
                else {"true_values": by_name(world, learner.true_values)}
            )
            for learner in learners
        ],
    }


def print_run(out: Printer, setup: Setup, learners: Sequence[Learner]) -> None:
    task = learners[0].task
    scale = (
        task.scale
        if setup.world.has_model
        else max(np.nanmax(np.abs(x.values), initial=1e-9) for x in learners)
    )
    out.line(heading(setup), "bold")
    truths = {x.method.purpose.truth_name: x.task.truth for x in learners}
    columns = [(name, truth, "none") for name, truth in truths.items() if setup.world.has_model]
    columns += [(title(x.spec), x.values, "diverged") for x in learners]
    _print_values(out, setup.world, columns, task, scale)
    out.line()
    out.table(
        ("method", "episodes", "steps", "RMS error" + (" by visits" if setup.weighting == "visits" else "")),
        [
            (
                title(x.spec),
                f"{x.episodes:,}",
                f"{x.steps:,}",
                decimal(x.rms, "diverged" if x.diverged else "none"),
            )
            for x in learners
        ],
    )
    _print_on_policy_errors(out, learners)
    for learner in learners:
        _print_features(out, learner)
    for learner in (x for x in learners if x.method.purpose.chooses_actions and setup.world.has_model):
        worth = decimal(policy_value(learner.task, learner.greedy), "no finite value")
        best = decimal(from_start(learner.task, learner.task.truth), "none")
        route = route_words(setup.world, greedy_route(learner))[0]
        out.line(f"{learner.method.title}: greedy {route}; worth {worth} (best {best}).")


def print_solution(out: Printer, setup: Setup) -> None:
    task = setup.task()
    out.line(heading(setup, learning=False), "bold")
    _print_values(out, setup.world, [("true value", task.truth, "none")], task, task.scale)


def _print_values(
    out: Printer, world: World, columns: Sequence[tuple[str, Floats, str]], task: Task, scale: float
) -> None:
    if not out.maps(world, columns, scale):
        states = [state for state in world.reported_states if world.nonterminal[state]]
        out.line()
        out.table(
            ("state", *(name for name, _, _ in columns)),
            [
                (world.states[state], *(decimal(v[state], word) for _, v, word in columns))
                for state in states[:MAX_ROWS]
            ],
        )
        if len(states) > MAX_ROWS:
            out.line(f"... and {plural(len(states) - MAX_ROWS, 'more state')}; --json has them all.")
    if task.no_value and world.has_model:
        out.line(f'"none" means {task.no_value}.')


def list_data() -> dict[str, object]:
    def options(known: Sequence[Option]) -> dict[str, object]:
        return {o.name: {"default": o.default, "allowed": o.allowed, "meaning": o.meaning} for o in known}

    return {
        "worlds": [
            {"name": w.name, "summary": w.summary, "options": options(w.all_options)} for w in WORLDS.values()
        ],
        "methods": [
            {"name": m.name, "summary": m.summary, "options": options(m.all_options)}
            for m in METHODS.values()
        ],
    }


def defaults(options: Sequence[Option]) -> str:
    def shown(option: Option) -> str:
        if option.low is None:
            return "|".join(option.words) or str(option.default)
        return "2/3" if option.default == 2 / 3 else spell(option.default)

    return " ".join(f"{option.name}={shown(option)}" for option in options)


def print_list(out: Printer) -> None:
    out.table(
        ("world", "what it is", "--set"),
        [(w.name, w.summary, defaults(w.options)) for w in WORLDS.values()],
        False,
    )
    out.line(f"Every world also takes alias: {ALIAS.meaning}. A Gymnasium id works as a world too.")
    out.line()
    rows = [(m.name, m.summary, defaults(m.options)) for m in METHODS.values()]
    out.table(("method", "what it does", "-m NAME:KEY=VALUE,..."), rows, False)
    out.line("alpha may also be 1/n, the running average, except for true-online and tdc.")
    for option, more in (
        (RATIO, "; for mc, ordinary|weighted|off"),
        (FEATURE_KIND, ", with count=10 and tilings=4"),
    ):
        able = ", ".join(name for name, method in METHODS.items() if method.takes(option.name))
        out.line(f"{able} also take {defaults([option])}{more}.")
