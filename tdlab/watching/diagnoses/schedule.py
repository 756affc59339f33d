"""Faults in how ε changes. Each is about a variable that has been seen to govern the exploring."""

import re

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.findings import Finding
from tdlab.watching.run import Declared

HIGH_EPSILON = 0.3
NEARLY_RANDOM = 0.9
COLLAPSE = 0.11  # ε has collapsed when it is down to this share of its first value.
FEW_EPISODES = 10
VISIBLE_DECAY = 0.5  # A rate times a number of episodes that reaches this takes ε down by 40%.
LONGEST_WARM_UP = 1000  # A schedule may rightly hold ε still for up to this many episodes.


def _by_episode(evidence: Evidence, epsilon: Declared) -> Floats:
    """Return ε at the start of each episode of learning."""
    return epsilon.values[evidence.is_learning & evidence.is_first]


def collapses_at_once(evidence: Evidence) -> Finding | None:
    if evidence.epsilon is None:
        return None
    name, values = evidence.epsilon.name, evidence.epsilon.values
    step = int(np.argmax(values != values[0]))
    is_at_once = step > 0 and evidence.run.steps.episode[step] <= 1
    if not is_at_once or values[0] < HIGH_EPSILON or values[step:].max() > COLLAPSE * values[0]:
        return None
    if not evidence.is_learning[step:].any():
        return None
    message = (
        f"`{name}` drops from {values[0]:.3g} to {values[step]:.3g} the first time that it decays, so "
        "exploring all but stops before anything is learned. The usual form is max(floor, ε * decay), with a "
        "decay just below 1. Check for min in place of max, and for a rate used as a factor or the reverse."
    )
    return Finding("error", "epsilon-collapses", message, step)


def decays_at_every_step(evidence: Evidence) -> Finding | None:
    if not (epsilon := evidence.epsilon):
        return None
    starts = _by_episode(evidence, epsilon)
    falls_within_episodes = np.any((np.diff(epsilon.values) < 0) & ~evidence.is_first[1:])
    if len(starts) < 5 * FEW_EPISODES or starts[0] < HIGH_EPSILON or not falls_within_episodes:
        return None
    if starts[FEW_EPISODES:].max() > COLLAPSE * starts[0]:
        return None
    message = (
        f"`{epsilon.name}` decays at every step, and is down from {starts[0]:.3g} to "
        f"{starts[FEW_EPISODES]:.2g} after {FEW_EPISODES} episodes. If the rate was meant for episodes, move "
        "the decay out of the inner loop."
    )
    return Finding("warning", "epsilon-decays-each-step", message)


def _should_have_decayed(evidence: Evidence, epsilon: Declared, episode_count: int) -> bool:
    """Return whether the settings ask for a decay that would show by now, in whichever variable holds it."""
    settings = evidence.run.declared_as("epsilon_decay")
    start = epsilon.values[-1]
    is_switched_off = any(np.isin(setting.values, (0, 1, start)).any() for setting in settings)
    may_be_for_alpha = not any(re.search("eps|explor", setting.name.lower()) for setting in settings)
    if not settings or is_switched_off or (may_be_for_alpha and start < NEARLY_RANDOM):
        return False
    rates = [float(np.nanmax(setting.values)) for setting in settings if "dec" in setting.name.lower()]
    if not rates:
        return evidence.run.is_complete
    # A setting may be a number of episodes, a factor near 1, or a rate near 0.
    slowest = min(1 / rate if rate > 1 else min(rate, 1 - rate) for rate in rates)
    return slowest * episode_count >= VISIBLE_DECAY or (evidence.run.is_complete and min(rates) > 1)


def never_decays(evidence: Evidence) -> Finding | None:
    if not (epsilon := evidence.epsilon):
        return None
    later = _by_episode(evidence, epsilon)[1:]  # A decay that starts afresh each time still shows once.
    if len(later) < FEW_EPISODES or np.ptp(later) > 0 or later[0] < HIGH_EPSILON:
        return None
    is_seen_in_actions = evidence.choices.explores_more_than(epsilon.values / 2)
    if not (is_seen_in_actions and _should_have_decayed(evidence, epsilon, len(later))):
        return None
    setting = evidence.run.declared_as("epsilon_decay")[0]
    is_certain = evidence.run.is_complete or len(later) > LONGEST_WARM_UP
    message = (
        f"`{epsilon.name}` is still {later[0]:.3g} at the start of each of {len(later):,} episodes, "
        f"although the program sets `{setting.name}`, so it goes on acting at random. Check that the "
        "decay is inside the loop over episodes, that it is assigned to this variable, and that nothing "
        "sets ε back."
    )
    return Finding("error" if is_certain else "warning", "epsilon-never-decays", message)


def grows(evidence: Evidence) -> Finding | None:
    if not (epsilon := evidence.epsilon):
        return None
    starts = _by_episode(evidence, epsilon)
    differences = np.diff(starts)
    if np.any(differences < 0) or np.count_nonzero(differences) < FEW_EPISODES:
        return None
    if evidence.choices.fits(1 - epsilon.values):  # It may be the chance of the greedy action.
        return None
    message = (
        f"`{epsilon.name}` grows from {starts[0]:.3g} to {starts[-1]:.3g}, so it acts more at random "
        "the more it has learned. Check the sign of the decay, and that its factor is below 1."
    )
    return Finding("error", "epsilon-grows", message)


def goes_negative(evidence: Evidence) -> Finding | None:
    if not (epsilon := evidence.epsilon):
        return None
    starts = _by_episode(evidence, epsilon)
    if starts.min() > -0.05:  # A linear decay may harmlessly pass zero by one decrement.
        return None
    message = f"`{epsilon.name}` falls to {starts.min():.2g}, so exploring stops. Use max(floor, ε)."
    return Finding("warning", "epsilon-negative", message)
