"""How the result of learning compares with the exact answer."""

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats, World
from tdlab.exact.optimal import optimal_policy
from tdlab.watching.diagnoses.choices import is_clearly_above
from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.diagnoses.model import UNSEEN, Model
from tdlab.watching.findings import Identification
from tdlab.watching.run import Run
from tdlab.watching.wording import short

MIN_VISITS = 10  # A policy that takes one action on this many visits to a state is taken to be deterministic.


def describe_result(run: Run, identification: Identification | None) -> str | None:
    """Return a sentence on how good the greedy policy or the predictions are, or None if that is unknown."""
    evidence = Evidence(run, identification)
    gamma = evidence.constant("gamma")
    if identification and not identification.errors:
        gamma = identification.gamma
    if gamma is None or not 0 < gamma <= 1 or not run.tables or evidence.model is None:
        return None
    latest = run.checkpoints[-1].tables if run.checkpoints else [table.last for table in run.tables]
    if np.array_equal(latest, [table.first for table in run.tables], equal_nan=True):
        return None
    comparison: str | None
    if evidence.has_action_values:
        sign = -1 if evidence.holds_costs else 1
        comparison = _compare_policy(sign * np.sum(latest, axis=0), evidence.model, gamma)
    elif identification and identification.rewards is not None:
        return None  # It predicts rewards other than the world's.
    else:
        comparison = _compare_predictions(run, latest[0], evidence.model, gamma)
    step_count = run.checkpoints[-1].step if run.checkpoints else len(run.steps)
    when = (
        "At the end" if evidence.has_seen_the_end else f"Part of the way through, after {step_count:,} steps"
    )
    return comparison and f"{when}, {comparison}"


def _value_at_start(world: World, policy: Floats, gamma: float) -> float:
    can_start = world.start > 0
    return float(world.start[can_start] @ exact.evaluate(world, policy, gamma)[can_start])


def _compare_policy(table: Floats, model: Model, gamma: float) -> str:
    world = model.world
    q = model.by_pair(table)
    value = _value_at_start(world, exact.greedy(world, q), gamma)
    best = _value_at_start(world, optimal_policy(world, gamma), gamma)
    discount = f"with γ {short(gamma)}"
    if np.isnan(value):
        return f"its greedy policy may never end an episode. The best is worth {short(best)} from the start."
    if np.isclose(value, best):
        return f"its greedy policy is optimal: it is worth {short(best)} from the start {discount}."
    return (
        f"its greedy policy is worth {short(value)} from the start {discount}. The best is worth "
        f"{short(best)}."
    )


def _compare_predictions(run: Run, table: Floats, model: Model, gamma: float) -> str | None:
    world = model.world
    counts = np.zeros((len(run.states), len(run.actions)))
    np.add.at(counts, (run.steps.state, run.steps.action), 1)
    pair_counts = model.by_pair(counts)
    visits = np.bincount(world.state_of, pair_counts, len(world.states))
    is_compared = (visits >= MIN_VISITS) & (model.row != UNSEEN)
    if not is_compared.any():
        return None
    expected_if_random = (visits / np.maximum(world.action_counts, 1))[world.state_of]
    if np.bincount(world.state_of, pair_counts > 0).max() == 1:
        name, is_taken = "the policy that it followed", pair_counts > 0
    elif not any(map(is_clearly_above, pair_counts, expected_if_random, strict=True)):
        name, is_taken = "the random policy", np.ones(len(pair_counts), bool)
    else:
        return None
    truth = exact.evaluate(world, exact.uniform_over(world, is_taken), gamma)
    errors = (table[model.row, 0] - truth)[is_compared]
    if not np.isfinite(errors).all():
        return None
    return (
        f"its root mean square error is {short(np.sqrt(np.mean(errors**2)), 2)} against the exact values of "
        f"{name}, over the {len(errors):,} states that it visited {MIN_VISITS} times or more."
    )
