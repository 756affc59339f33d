"""TD(λ), SARSA(λ) and Watkins's Q(λ), right and wrong. Each change to the table is α δ z."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.rules.multistep import faults
from tdlab.watching.rules.multistep.faults import Fault
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.variants import Targets, Variant
from tdlab.watching.rules.step_sizes import counts_so_far
from tdlab.watching.rules.sums import factor

RECENT_VISITS = 3  # The entries of this many latest steps are checked even if they did not change.
MAX_CHECKED_CHANGES = 10_000
STEPS_TO_SEE_DECAY = 1_500
MAX_DROPPED_TRACE = 0.01
NAME_OF_TRACES = re.compile(r"\b(e|z|\w*(trace|elig)\w*)\b", re.IGNORECASE)

type Trace = Literal["accumulating", "replacing", "dutch", "true online"]

# Whether Q(λ) cuts its traces after each step, because the next action explores.


def unless_best_when_chosen(history: History, step: Ints) -> Flags:
    best: Floats = history.past.rows(step, history.steps.next_state[step]).max(axis=1)
    return history.before(step, history.next_entry[step]) < best


def unless_best_when_taken(history: History, step: Ints) -> Flags:
    best: Floats = history.past.rows(step + 1, history.steps.next_state[step]).max(axis=1)
    return history.after(step, history.next_entry[step]) < best


def unless_argmax_when_chosen(history: History, step: Ints) -> Flags:
    argmax = history.past.rows(step, history.steps.next_state[step]).argmax(axis=1)
    return np.not_equal(history.next_entry[step] % history.width, argmax)


def unless_argmax_when_taken(history: History, step: Ints) -> Flags:
    argmax = history.past.rows(step + 1, history.steps.next_state[step]).argmax(axis=1)
    return np.not_equal(history.next_entry[step] % history.width, argmax)


def after_exploring(history: History, step: Ints) -> Flags:
    best: Floats = history.past.rows(step, history.steps.state[step]).max(axis=1)
    return history.before(step, history.entry[step]) < best


def if_best(history: History, step: Ints) -> Flags:
    return ~unless_best_when_chosen(history, step)


def if_argmax(history: History, step: Ints) -> Flags:
    return ~unless_argmax_when_chosen(history, step)


def never(history: History, step: Ints) -> Flags:
    return np.zeros(len(step), bool)


RIGHT_CUTS = (
    unless_best_when_chosen,
    unless_best_when_taken,
    unless_argmax_when_chosen,
    unless_argmax_when_taken,
)


@dataclass(frozen=True, kw_only=True)
class Traces(Variant):
    """The defaults are the textbook's rule. In `delta`, V is the estimate of the entry just visited."""

    long_stretch = 8_000

    lam: float
    trace: Trace = "accumulating"
    dutch_alpha: float = 0.0  # Dutch traces depend on the step size.
    clears_other_actions: bool = False  # A replacing trace also clears those of the state's other actions.
    alpha_of_each_entry: bool = False  # Otherwise all entries share the step size of the one just visited.
    smallest_trace: float = 0.0  # To save time, a program may drop the traces that fall below this.
    cuts: Callable[[History, Ints], Flags] | None = None  # Only Q(λ) has this.
    decay: Callable[[float, float], float] = lambda gamma, lam: gamma * lam
    delta: Callable[[Floats, float, Floats, Floats], Floats] = lambda R, gamma, V_next, V: (
        R + gamma * V_next - V
    )
    cleared: Literal["at the end", "never", "if terminated", "before the last update", "always"] = (
        "at the end"
    )
    decays_before_use: bool = False
    updates_only_current: bool = False
    shares_delta: bool = True
    delta_from_visited: bool = False  # δ is right, even if the trace is put on another entry.
    bootstraps_past_end: bool = False

    def targets(self, history: History, stop: int) -> Targets:
        step, entry = _entries_to_check(history, stop)
        visit, z = self._traces(history, stop, step, entry)
        is_current = entry == history.entry[step]
        if self.updates_only_current:
            z = z * is_current
        if self.decays_before_use:
            z = z * self.decay(self.gamma, self.lam)

        old = history.before(step, entry)
        errors, drift = self._errors(history, stop)
        delta = errors[step]
        if not self.shares_delta:
            delta = delta + history.before(step, history.entry[step]) - old
        change = np.where(z == 0, 0, (delta + drift[step]) * z - drift[step] * is_current)

        def working(row: int) -> str:
            return f"target = old + δ × z = {factor(old[row])} + {factor(delta[row])} × {factor(z[row])}"

        source_step = np.where(visit >= 0, visit, step) if self.alpha_of_each_entry else step
        return Targets(step, entry, old + change, working, stop, np.flatnonzero(is_current)[source_step])

    def _errors(self, history: History, stop: int) -> tuple[Floats, Floats]:
        """Return each step's δ, and for true online TD(λ) how far the step before had moved V(S)."""
        steps = history.steps
        step = np.arange(stop)
        if self.cuts:
            next_value = history.past.rows(step, steps.next_state[step]).max(axis=1)
        else:
            next_value = history.before(step, history.next_entry[step])
        if not self.bootstraps_past_end:
            next_value[steps.terminated[step]] = 0
        value = history.before(step, (history.visited if self.delta_from_visited else history.entry)[step])
        errors = self.delta(steps.reward[step], self.gamma, next_value, value)
        errors[history.was_cut_short[step]] = np.nan
        has_drift = (step > history.episode_start[step]) & (self.trace == "true online")
        return errors, np.where(has_drift, value - np.roll(next_value, 1), 0)

    def _traces(self, history: History, stop: int, step: Ints, entry: Ints) -> tuple[Ints, Floats]:
        """Return the latest visit to each entry by its step, or -1, and the entry's trace at that step."""
        decay = self.decay(self.gamma, self.lam)
        visit = _latest(history.entry[:stop], step, entry)
        if self.clears_other_actions:
            latest_of_state = _latest(history.steps.state[:stop], step, entry // history.width)
            visit[visit != latest_of_state] = -1

        # Traces last for a spell of steps, and then are cleared.
        spell = np.cumsum(np.roll(self._clears_after(history, stop), 1))
        times = np.arange(stop)
        previous = _latest(history.entry[:stop], times - 1, history.entry[:stop])
        share_kept = {"accumulating": 1, "replacing": 0}.get(self.trace, 1 - self.dutch_alpha)
        kept = share_kept * decay ** (times - previous) * ((previous >= 0) & (spell[previous] == spell))
        at_visit = [0.0] * stop
        for t, (earlier, share) in enumerate(zip(previous.tolist(), kept.tolist(), strict=True)):
            left = share * at_visit[earlier]
            at_visit[t] = 1 + left if left >= self.smallest_trace else 1

        is_traced = (visit >= 0) & (spell[visit] == spell[step])
        z = np.array(at_visit)[visit] * decay ** (step - visit)
        return visit, np.where(is_traced & (z >= self.smallest_trace), z, 0)

    def _clears_after(self, history: History, stop: int) -> Flags:
        steps = history.steps
        clears: Flags = {
            "at the end": steps.is_last,
            "never": np.zeros(len(steps), bool),
            "if terminated": steps.terminated,
            "before the last update": steps.is_last | np.roll(steps.terminated, -1),
            "always": np.ones(len(steps), bool),
        }[self.cleared][:stop]
        if self.cuts:
            return clears | (self.cuts(history, np.arange(stop)) & ~steps.is_last[:stop])
        return clears

    def corrected(self) -> Traces:
        return Traces(
            gamma=self.gamma,
            lam=self.lam,
            trace=self.trace,
            dutch_alpha=self.dutch_alpha,
            clears_other_actions=self.clears_other_actions,
            alpha_of_each_entry=self.alpha_of_each_entry,
            cuts=self.cuts if self.cuts in (None, *RIGHT_CUTS) else unless_best_when_chosen,
        )

    def method(self, per_action: bool) -> str:
        if per_action:
            return "q-lambda" if self.cuts else "sarsa-lambda"
        return "true-online" if self.trace == "true online" else "tdlambda"

    @property
    def options(self) -> tuple[tuple[str, str], ...]:
        return (("trace", self.trace),) if self.trace in ("accumulating", "replacing") else ()


MISTAKES: list[tuple[Fault, dict[str, Any]]] = [
    (faults.TRACES_CARRIED_OVER, {"cleared": "never"}),
    (faults.TRACES_CARRIED_OVER_TIME_LIMIT, {"cleared": "if terminated"}),
    (faults.TRACES_CLEARED_EARLY, {"cleared": "before the last update"}),
    (faults.TRACES_NOT_DISCOUNTED, {"decay": lambda gamma, lam: lam}),
    (faults.TRACES_WITHOUT_LAMBDA, {"decay": lambda gamma, lam: gamma}),
    (faults.TRACES_NEVER_DECAY, {"decay": lambda gamma, lam: 1.0}),
    (faults.TRACES_DECAYED_EARLY, {"decays_before_use": True}),
    (faults.NO_SHARED_ERROR, {"shares_delta": False}),
    (faults.BOOTSTRAPS_PAST_END, {"bootstraps_past_end": True}),
    (faults.ERROR_WITHOUT_GAMMA, {"delta": lambda R, gamma, V_next, V: R + V_next - V}),
    (faults.OLD_ESTIMATE_NOT_SUBTRACTED, {"delta": lambda R, gamma, V_next, V: R + gamma * V_next}),
    (faults.OLD_ESTIMATE_DISCOUNTED, {"delta": lambda R, gamma, V_next, V: R + gamma * (V_next - V)}),
    (faults.WRONG_SIGN, {"delta": lambda R, gamma, V_next, V: V - R - gamma * V_next}),
    (faults.ESTIMATES_SWAPPED, {"delta": lambda R, gamma, V_next, V: R + gamma * V - V_next}),
]
MISTAKES_IN_CUTTING: list[tuple[Fault, dict[str, Any]]] = [
    (faults.TRACES_NEVER_CUT, {"cuts": never}),
    (faults.CUT_LATE, {"cuts": after_exploring}),
    (faults.CUT_WHEN_GREEDY, {"cuts": if_best}),
    (faults.CUT_WHEN_GREEDY, {"cuts": if_argmax}),
]
MISTAKES_OF_ONE_CHANGE: list[tuple[Fault, dict[str, Any]]] = [
    (faults.TRACES_ALWAYS_CLEARED, {"cleared": "always"}),
    (faults.ONLY_CURRENT_UPDATED, {"updates_only_current": True}),
]


def right_variants(history: History) -> Iterator[Variant]:
    decay = _seen_decay(history)
    if decay is None:
        return
    for gamma in history.possible_gammas():
        lam = _as_written(history, decay / gamma)
        if lam > 1:
            continue
        for variant in _conventions(history, gamma, lam):
            if gamma in history.likely_gammas():
                yield variant
                yield from _rarer_conventions(history, variant)
            elif variant.cuts in (None, unless_best_when_chosen):
                yield variant


def wrong_variants(history: History) -> Iterator[Variant]:
    decay = _seen_decay(history)
    declared = [lam for lam in history.declared("lambda") if 0 < lam <= 1]
    if decay is not None:
        mistakes = MISTAKES
    elif history.change_counts.max() > 1:
        mistakes = [(fault, changes) for fault, changes in MISTAKES if fault is faults.NO_SHARED_ERROR]
    else:
        mistakes = MISTAKES_OF_ONE_CHANGE if _writes_with_traces(history) else []

    for gamma in history.likely_gammas():
        lambdas = declared
        if decay is not None and not declared:
            lambdas = [_as_written(history, lam) for lam in (decay / gamma, decay) if lam < 1.0001]
        for lam in lambdas:
            for variant in _conventions(history, gamma, lam):
                in_cutting = MISTAKES_IN_CUTTING if history.table.per_action and not variant.cuts else []
                for fault, changes in mistakes + (in_cutting if decay else []):
                    wrong = replace(variant, fault=fault, **changes)
                    shows_decay = decay is not None and wrong.shares_delta
                    if not shows_decay or np.isclose(wrong.decay(gamma, lam), decay or 0, rtol=1e-3):
                        yield wrong


def _writes_with_traces(history: History) -> bool:
    """Return whether the line that first changed the table names traces, so that it means to use them."""
    line = history.table.lines[history.changed_step[0]]
    return bool(line and NAME_OF_TRACES.search(line.text.partition("#")[0]))


def _conventions(history: History, gamma: float, lam: float) -> Iterator[Traces]:
    cuts = (None, *RIGHT_CUTS) if history.table.per_action and _seems_to_cut(history) else (None,)
    traces: tuple[Trace, ...] = ("accumulating", "replacing")
    for each_cuts, trace in product(cuts, traces):
        yield Traces(gamma=gamma, lam=lam, trace=trace, cuts=each_cuts)
    if history.table.per_action:
        for each_cuts in cuts:
            yield Traces(gamma=gamma, lam=lam, trace="replacing", cuts=each_cuts, clears_other_actions=True)


def _seems_to_cut(history: History) -> bool:
    """Return whether a step in mid-episode ever changes its own entry, and not the one visited before."""
    moves_on = (np.diff(history.entry) != 0) & ~history.steps.is_last[:-1]
    return bool(np.any(moves_on & (history.change_counts[1:] == 1)))


def _rarer_conventions(history: History, variant: Traces) -> Iterator[Traces]:
    if history.entry is not history.visited:
        yield replace(variant, delta_from_visited=True)
    if not variant.cuts:
        yield replace(variant, alpha_of_each_entry=True)
    if variant.trace == "accumulating":
        for number in [number for number in history.run.numbers if 0 < number <= MAX_DROPPED_TRACE][:3]:
            yield replace(variant, smallest_trace=number)
    if variant.trace == "accumulating" and not variant.cuts:
        for alpha in history.declared("alpha")[:2]:
            yield replace(variant, trace="dutch", dutch_alpha=alpha)
            yield replace(variant, trace="true online", dutch_alpha=alpha)


def _seen_decay(history: History) -> float | None:
    """Return γλ as seen: the usual ratio of the changes to two entries that were just visited in turn."""
    stop = history.stop_after(STEPS_TO_SEE_DECAY)
    entry = history.entry[:stop]
    is_new = counts_so_far(history.key(history.steps.episode[:stop], entry)) == 1
    ratios = []
    # The ratio of the two latest entries is enough, except in true online TD(λ), which corrects the latest.
    for age in (0, 1):
        time = np.flatnonzero(is_new[1 : stop - age] & is_new[: stop - age - 1]) + 1
        time = time[entry[time] != entry[time - 1]]  # One episode may begin where the last one ended.
        step = time + age
        later, earlier = (
            history.after(step, visited) - history.before(step, visited)
            for visited in (entry[time], entry[time - 1])
        )
        with np.errstate(all="ignore"):
            ratios.append(earlier / later)
    seen = np.concatenate(ratios)
    seen = seen[(seen > 0) & (seen < 1.0001)]
    if not len(seen) or history.learns_only_at_ends:
        return None
    rounded, counts = np.unique(seen.round(4), return_counts=True)
    if counts.max() < 3:
        return None
    return float(np.median(seen[seen.round(4) == rounded[counts.argmax()]]))


def _as_written(history: History, value: float) -> float:
    """Return the program's own number that a measured value stands for, or else the value."""
    numbers = (1.0, *history.run.numbers)
    return next((number for number in numbers if abs(number - value) < 1e-4 * value), value)


def _entries_to_check(history: History, stop: int) -> tuple[Ints, Ints]:
    """Return the steps and entries of a sample of the changes, and of each step's latest visits."""
    step = np.arange(stop)
    keys = [history.key(step, history.entry[np.maximum(step - age, 0)]) for age in range(RECENT_VISITS)]
    changed = history.changed_keys(stop)
    keys.append(changed[:: len(changed) // MAX_CHECKED_CHANGES + 1])
    in_order = np.sort(np.concatenate(keys))
    return np.divmod(in_order[np.diff(in_order, prepend=-1) != 0], history.table.first.size)


def _latest(visited: Ints, step: Ints, wanted: Ints) -> Ints:
    """Return the latest time, up to each step, at which each wanted thing was visited, or else -1."""
    order = np.argsort(visited, kind="stable")
    places = visited[order] * len(visited) + order
    time = order[np.searchsorted(places, wanted * len(visited) + step, side="right") - 1]
    return np.where((visited[time] == wanted) & (time <= step), time, -1)
