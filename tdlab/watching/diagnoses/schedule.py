"""Faults in how ε and α change. Each is about values that the program was seen to use."""

import ast
import re
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.findings import Finding
from tdlab.watching.run import Declared, SourceLine
from tdlab.watching.wording import short

HIGH_EPSILON = 0.3
NEARLY_RANDOM = 0.9
COLLAPSE = 0.11  # ε has collapsed when it is down to this share of its first value.
FEW_EPISODES = 10
VISIBLE_DECAY = 0.5  # A rate times a number of episodes that reaches this takes ε down by 40%.
LONGEST_WARM_UP = 1000  # A schedule may rightly hold ε still for up to this many episodes.
NO_TREND = 0.9  # Values have not fallen if the last quarter's mean is above this share of the first's.
_WARM_UP = ".*(warm|burn|start.*decay|decay.*(start|after)).*"
_ALPHA = "(alpha|lr|learning_?rate|step_?size)"
_ALPHA_DECAY = f"{_ALPHA}_?decay.*"
_ALPHA_FLOOR = f"{_ALPHA}_?(min|end|final)|(min|end|final)_?{_ALPHA}"


class Schedule(NamedTuple):
    """The values that ε or α took in learning."""

    parameter: str  # This is "epsilon" or "alpha".
    subject: str  # This is what a message calls it.
    values: Floats  # There is one for each step, which is NaN if it is not known.
    later: Floats  # These were seen at the checkpoints, after the last recorded step.
    setting: str | None  # This variable shows that it is meant to decay.
    line: SourceLine | None


def _schedule_of(evidence: Evidence, variable: Declared, setting: str | None) -> Schedule:
    later = np.array([checkpoint.declared[variable.name] for checkpoint in evidence.run.checkpoints])
    return Schedule(
        variable.parameter,
        f"`{variable.name}`",
        np.where(evidence.is_learning, variable.values, np.nan),
        later[np.isfinite(later) & (later != 0)],  # A value of 0 may be for evaluation.
        setting,
        evidence.source.line_that_sets(variable.name),
    )


def _epsilon_schedule(evidence: Evidence) -> Schedule | None:
    if evidence.epsilon is None:
        return None
    settings = evidence.run.declared_as("epsilon_decay")
    return _schedule_of(evidence, evidence.epsilon, settings[0].name if settings else None)


def _alpha_schedule(evidence: Evidence) -> Schedule | None:
    """Return the values of the variable that gives the step sizes, or else the step sizes themselves."""
    if evidence.identification is None or np.isnan(evidence.identification.alpha).all():
        return None
    used = evidence.identification.alpha
    setting = evidence.source.name_like(_ALPHA_DECAY) or evidence.source.name_like(_ALPHA_FLOOR)
    for variable in evidence.run.declared_as("alpha"):
        if np.isclose(variable.values, used, rtol=1e-3)[~np.isnan(used)].mean() > 0.9:
            return _schedule_of(evidence, variable, setting)
    return Schedule("alpha", "α", used, np.empty(0), setting, None)


def _by_episode(evidence: Evidence, schedule: Schedule) -> Floats:
    """Return the value at the start of each episode of learning."""
    return schedule.values[evidence.is_first & ~np.isnan(schedule.values)]


def _falls_with(counts: Ints, values: Floats) -> bool:
    """Return whether each count always comes with the same value, which is lower for a higher count."""
    is_known = ~np.isnan(values)
    order = np.argsort(counts[is_known], kind="stable")
    is_repeat = np.diff(counts[is_known][order]) == 0
    changes = np.diff(values[is_known][order].round(6))
    if is_repeat.sum() < FEW_EPISODES or changes[is_repeat].any():
        return False
    return bool(np.all(changes <= 0) and np.count_nonzero(changes) >= 2)


def _falls_in_each_state(evidence: Evidence, schedule: Schedule) -> bool:
    """Return whether each state, or each state and action, has a schedule of its own that never rises."""
    steps = evidence.run.steps
    entries = steps.state
    if schedule.parameter == "alpha":
        entries = steps.state * len(evidence.run.actions) + steps.action
    is_known = ~np.isnan(schedule.values)
    order = np.argsort(entries[is_known], kind="stable")
    is_same_entry = np.diff(entries[is_known][order]) == 0
    return bool(np.all(np.diff(schedule.values[is_known][order])[is_same_entry] <= 1e-6))


def follows_the_step(evidence: Evidence, schedule: Schedule) -> Finding | None:
    if _falls_in_each_state(evidence, schedule):
        return None
    episodes = evidence.run.steps.episodes
    lengths = np.array([len(episode) for episode in episodes])
    positions = np.concatenate([np.arange(length) for length in lengths])
    is_later = ~evidence.is_first
    if _falls_with(lengths[:-1], schedule.values[evidence.is_first][1:]):
        seen = "depends only on how many steps the last episode took"
        is_certain = True
    elif len(episodes) >= FEW_EPISODES and _falls_with(positions[is_later], schedule.values[is_later]):
        seen = "falls during each episode and goes back up for the next"
        is_certain = schedule.setting is not None
    else:
        return None
    message = (
        f"{schedule.subject} {seen}, so it does not fall as learning goes on. Work it out from the number of "
        "the episode, or from a count of all the steps so far, and not from the step within the episode."
    )
    kind = f"{schedule.parameter}-follows-the-step"
    return Finding("error" if is_certain else "warning", kind, message, line=schedule.line)


def jumps_about(evidence: Evidence, schedule: Schedule) -> Finding | None:
    starts = _by_episode(evidence, schedule)
    if schedule.setting is None or len(starts) < 4 * FEW_EPISODES or _falls_in_each_state(evidence, schedule):
        return None
    # A cycle either turns seldom or repeats exactly.
    changes = np.diff(starts)
    turn_count = np.count_nonzero(np.diff(np.sign(changes[changes != 0])))
    is_cyclic = any(np.allclose(starts[period:], starts[:-period]) for period in range(1, FEW_EPISODES))
    if is_cyclic or turn_count < len(starts) / 3:
        return None
    first, *_, last = np.array_split(starts, 4)
    if len(schedule.later) >= FEW_EPISODES:
        last = schedule.later[-FEW_EPISODES:]
    if last.mean() < NO_TREND * first.mean():
        return None
    message = (
        f"{schedule.subject} keeps rising again, between {short(starts.min(), 3)} and "
        f"{short(starts.max(), 3)}, and shows no downward trend, although the program sets "
        f"`{schedule.setting}`. If it is meant to decay, work it out from the number of the episode."
    )
    return Finding("warning", f"{schedule.parameter}-does-not-fall", message, line=schedule.line)


def grows(evidence: Evidence, schedule: Schedule) -> Finding | None:
    starts = _by_episode(evidence, schedule)
    changes = np.diff(np.concatenate([starts, schedule.later]))
    if np.any(changes < 0) or np.count_nonzero(changes) < FEW_EPISODES or starts[-1] == starts[0]:
        return None
    if schedule.parameter == "alpha":
        harm, is_certain = "the estimates never settle", False  # It may be warming up.
    elif evidence.epsilon and evidence.choices.fits(1 - evidence.epsilon.values):
        return None  # It may be the chance of the greedy action.
    else:
        harm, is_certain = "it acts more at random the more it has learned", True
    message = (
        f"{schedule.subject} grows from {short(starts[0], 3)} to {short(starts[-1], 3)}, so {harm}. "
        "Check the sign of the decay, and that its factor is below 1."
    )
    kind = f"{schedule.parameter}-grows"
    return Finding("error" if is_certain else "warning", kind, message, line=schedule.line)


def _stays_level(evidence: Evidence, schedule: Schedule) -> bool:
    """Return whether it has one value in every episode but the first, since a faulty decay may show once."""
    values = _by_episode(evidence, schedule)[1:]
    return len(values) >= FEW_EPISODES and np.ptp(values) == 0 and not np.any(schedule.later < values[0])


def _never_decays_message(evidence: Evidence, schedule: Schedule) -> str:
    level = _by_episode(evidence, schedule)[-1]
    return (
        f"{schedule.subject} is still {short(level, 3)} after {evidence.episode_count:,} episodes, although "
        f"the program sets `{schedule.setting}`. Check that the decay is inside the loop over episodes, that "
        "it uses the number of the episode, that it is assigned to this variable, and that nothing sets it "
        "back."
    )


def alpha_never_decays(evidence: Evidence, alpha: Schedule) -> Finding | None:
    if not (alpha.setting and re.fullmatch(_ALPHA_DECAY, alpha.setting.lower())):
        return None
    rates = [statement.value for statement in evidence.source.assignments_to(alpha.setting)]
    is_switched_on = any(
        isinstance(rate, ast.Constant) and isinstance(rate.value, float) and 0 < rate.value < 1
        for rate in rates
    )
    has_had_time = evidence.has_seen_the_end or evidence.episode_count > LONGEST_WARM_UP
    if not (is_switched_on and has_had_time and _stays_level(evidence, alpha)):
        return None
    if np.nanmax(alpha.values) > _by_episode(evidence, alpha)[-1]:  # It may have reached its floor at once.
        return None
    return Finding("warning", "alpha-never-decays", _never_decays_message(evidence, alpha), line=alpha.line)


def _should_have_decayed(evidence: Evidence, level: float) -> bool:
    """Return whether the settings ask for a decay of ε that would show by now."""
    settings = evidence.run.declared_as("epsilon_decay")
    is_switched_off = any(np.isin(setting.values, (0, 1, level)).any() for setting in settings)
    may_be_for_alpha = not any(re.search("eps|explor", setting.name.lower()) for setting in settings)
    if not settings or is_switched_off or (may_be_for_alpha and level < NEARLY_RANDOM):
        return False
    rates = [float(np.nanmax(setting.values)) for setting in settings if "dec" in setting.name.lower()]
    if not rates:
        return evidence.has_seen_the_end
    # A setting may be a number of episodes, a factor near 1, or a rate near 0.
    slowest = min(1 / rate if rate > 1 else min(rate, 1 - rate) for rate in rates)
    return slowest * evidence.episode_count >= VISIBLE_DECAY or (evidence.has_seen_the_end and min(rates) > 1)


def epsilon_never_decays(evidence: Evidence, epsilon: Schedule) -> Finding | None:
    if not _stays_level(evidence, epsilon):
        return None
    first, *_, level = _by_episode(evidence, epsilon)
    is_seen_in_actions = evidence.choices.explores_more_than(np.full(len(epsilon.values), level / 2))
    if level < HIGH_EPSILON or not is_seen_in_actions or not _should_have_decayed(evidence, level):
        return None
    if not evidence.has_seen_the_end and evidence.source.name_like(_WARM_UP):
        return None
    may_be_warming_up = first == level and evidence.episode_count <= LONGEST_WARM_UP
    is_certain = evidence.has_seen_the_end or not may_be_warming_up
    message = _never_decays_message(evidence, epsilon)
    return Finding("error" if is_certain else "warning", "epsilon-never-decays", message, line=epsilon.line)


def collapses_at_once(evidence: Evidence, epsilon: Schedule) -> Finding | None:
    assert evidence.epsilon
    values = evidence.epsilon.values  # Before any reward, an episode of learning may not look like one.
    step = int(np.argmax(values != values[0]))
    is_at_once = step > 0 and evidence.run.steps.episode[step] <= 1
    if not is_at_once or values[0] < HIGH_EPSILON or values[step:].max() > COLLAPSE * values[0]:
        return None
    if not evidence.is_learning[step:].any():
        return None
    message = (
        f"{epsilon.subject} drops from {short(values[0], 3)} to {short(values[step], 3)} the first time that "
        "it decays, so exploring all but stops before anything is learned. The usual form is max(floor, ε * "
        "decay), with a decay just below 1. Check for min in place of max, and for a rate used as a factor "
        "or the reverse."
    )
    return Finding("error", "epsilon-collapses", message, step, epsilon.line)


def decays_at_every_step(evidence: Evidence, epsilon: Schedule) -> Finding | None:
    starts = _by_episode(evidence, epsilon)
    falls_within_episodes = np.any((np.diff(epsilon.values) < 0) & ~evidence.is_first[1:])
    if len(starts) < 5 * FEW_EPISODES or starts[0] < HIGH_EPSILON or not falls_within_episodes:
        return None
    rises_again = np.any(np.diff(epsilon.values) > 0)  # It does if each state has its own.
    if rises_again or starts[FEW_EPISODES:].max() > COLLAPSE * starts[0]:
        return None
    message = (
        f"{epsilon.subject} decays at every step, and is down from {short(starts[0], 3)} to "
        f"{short(starts[FEW_EPISODES], 2)} after {FEW_EPISODES} episodes. If the rate was meant for "
        "episodes, move the decay out of the inner loop."
    )
    return Finding("warning", "epsilon-decays-each-step", message, line=epsilon.line)


def goes_negative(evidence: Evidence, epsilon: Schedule) -> Finding | None:
    lowest = np.concatenate([_by_episode(evidence, epsilon), epsilon.later]).min()
    if lowest > -0.05:  # A linear decay may harmlessly pass zero by one decrement.
        return None
    message = f"{epsilon.subject} falls to {short(lowest, 2)}, so exploring stops. Use max(floor, ε)."
    return Finding("warning", "epsilon-negative", message, line=epsilon.line)


def epsilon_is_badly_scheduled(evidence: Evidence) -> Finding | None:
    """Return the first fault in the schedule of ε."""
    epsilon = _epsilon_schedule(evidence)
    checks = (
        follows_the_step,
        collapses_at_once,
        grows,
        epsilon_never_decays,
        jumps_about,
        goes_negative,
        decays_at_every_step,
    )
    return next(filter(None, (check(evidence, epsilon) for check in checks)), None) if epsilon else None


def alpha_is_badly_scheduled(evidence: Evidence) -> Finding | None:
    """Return the first fault in the schedule of α."""
    alpha = _alpha_schedule(evidence)
    checks = (follows_the_step, grows, alpha_never_decays, jumps_about)
    return next(filter(None, (check(evidence, alpha) for check in checks)), None) if alpha else None
