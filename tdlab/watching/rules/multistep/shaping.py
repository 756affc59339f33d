"""Recovering the rewards of a program that replaces the environment's with its own.

Most shaping gives one reward to each kind of step, such as falling into a hole. Every target is linear in
the rewards, so least squares finds the reward of each kind.
"""

from collections.abc import Iterable

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.rules.multistep.fitting import SHORT_STRETCH, Fit, best_fit
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.variants import Variant
from tdlab.watching.rules.step_sizes import counts_so_far

MAX_KINDS = 5
MIN_UPDATES = 20
TOLERANCE = 1e-5


def shaping_like(mistake: Fit) -> tuple[Fit, float | None] | None:
    """Return the right rule with other rewards, if it fits as well as a mistake, and any scale of theirs."""
    history = mistake.history
    right = mistake.variant.corrected()
    for scale in (right.gamma, 1 / right.gamma, None):
        shaped = (
            history.with_rewards(scale * history.steps.reward)
            if scale
            else with_own_rewards(history, [right])
        )
        rival = best_fit(shaped, [right]) if shaped else None
        if rival and rival.rank <= mistake.rank:
            return rival, scale
    return None


def with_own_rewards(history: History, variants: Iterable[Variant]) -> History | None:
    """Return the history with other rewards under which some variant is exact, if there are any."""
    steps = history.steps
    kinds, kind = np.unique(steps.reward + 1j * steps.terminated, return_inverse=True)
    if len(kinds) > MAX_KINDS or np.count_nonzero(history.change_counts) == 1:
        return None
    # These pay nothing, and then 1 for each kind of step in turn.
    probes = [history.with_rewards((kind == each).astype(float)) for each in range(-1, len(kinds))]
    # The stretch must reach every kind of step, since the goal may first be found late in the run.
    all_seen = steps.episodes[steps.episode[np.unique(kind, return_index=True)[1].max()]].stop
    short_stop = history.stop_after(SHORT_STRETCH)
    long_stop = min(max(all_seen, short_stop), history.stop_after(len(steps)))

    with np.errstate(all="ignore"):
        for variant in variants:
            if _rewards_of_kinds(history, probes, variant, short_stop) is not None:
                rewards = _rewards_of_kinds(history, probes, variant, long_stop)
                if rewards is not None:
                    own = np.where(np.isnan(rewards), kinds.real, rewards)[kind]
                    return None if np.allclose(own, steps.reward) else history.with_rewards(own)
    return None


def _rewards_of_kinds(history: History, probes: list[History], variant: Variant, stop: int) -> Floats | None:
    """Return the reward of each kind of step that makes a variant exact. It is NaN for a kind not seen."""
    unpaid = variant.targets(probes[0], stop)
    step, entry = unpaid.step, unpaid.entry
    old, new = history.before(step, entry), history.after(step, entry)
    _, group, sizes = np.unique(history.key(step, entry), return_inverse=True, return_counts=True)
    is_usable = (sizes[group] == 1) & (old != new) & np.isfinite(unpaid.target + old + new)
    if is_usable.sum() < MIN_UPDATES:
        return None
    targets = np.column_stack([variant.targets(probe, stop).target for probe in probes[1:]])
    weights = (targets - unpaid.target[:, None])[is_usable]

    schedules = [variable.values[step] for variable in history.run.declared_as("alpha")]
    schedules.append(np.ones(len(step)) if variant.stores_averages else 1 / counts_so_far(entry))
    for alpha in schedules:
        paid = (old + (new - old) / alpha - unpaid.target)[is_usable]
        if np.isfinite(paid).all() and np.isfinite(weights).all():
            rewards = np.linalg.lstsq(weights, paid)[0]
            if np.abs(weights @ rewards - paid).max() <= TOLERANCE * np.abs(paid).max():
                return np.where(weights.any(axis=0), rewards.round(5), np.nan)
    return None
