"""Testing a supposed rule by the step sizes that it implies.

If an update moved an estimate towards some target, its step size was (new - old) / (target - old). With the
right targets, those step sizes follow a schedule. With the wrong ones they are scattered.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.run import Run
from tdlab.watching.wording import short

FLOAT64_TOLERANCE = 1e-10
FLOAT32_TOLERANCE = 1e-6
MIN_TESTED_ERROR = 300  # An error must be this many times the rounding error to test anything.
MIN_GAIN = 0.02  # A freer schedule must explain this share of the updates more than a simpler one.
SMOOTHING_WINDOW = 5
MAX_SMOOTH_CHANGE = 0.05  # A step size that falls smoothly changes by less than this share in a window.


@dataclass(frozen=True)
class Updates:
    """The updates that a rule would make, in order. Those that change nothing matter too, for the counts."""

    step: Ints  # This is the latest step before each update.
    state: Ints
    action: Ints
    old: Floats
    new: Floats  # This is what the program really stored.
    target: Floats

    @cached_property
    def rounding(self) -> Floats:
        """How far each new value could be from the exact one, through rounding alone."""
        size = np.abs(self.old) + np.abs(self.new) + np.abs(self.target)
        rounding: Floats = tolerance_of(self.new) * size + np.finfo(np.float32).tiny
        return rounding

    @cached_property
    def is_tested(self) -> Flags:
        """Whether each update could show a mistake. One that should do nothing, and does, shows none."""
        movement = np.maximum(np.abs(self.target - self.old), np.abs(self.new - self.old))
        return movement > MIN_TESTED_ERROR * self.rounding

    def expected(self, alpha: Floats) -> Floats:
        return self.old + alpha * (self.target - self.old)

    def agree_with(self, alpha: Floats) -> Flags:
        """Return whether each update is what these step sizes would give."""
        slack = self.rounding + MIN_TESTED_ERROR * tolerance_of(self.new) * np.abs(self.new - self.old)
        return np.abs(self.new - self.expected(alpha)) <= slack


class StepSizes(NamedTuple):
    """A schedule, and how well it explains some updates. Each array has an element for each update."""

    alpha: Floats  # This is NaN where it is not known.
    in_words: str
    is_tested: Flags
    is_confirmed: Flags

    @property
    def tested(self) -> int:
        return int(self.is_tested.sum())

    @property
    def confirmed(self) -> int:
        return int(self.is_confirmed.sum())

    @property
    def share(self) -> float:
        return self.confirmed / max(self.tested, 1)

    @property
    def is_wrong(self) -> Flags:
        return self.is_tested & ~self.is_confirmed


class _Schedule(NamedTuple):
    alpha: Floats
    in_words: str
    is_free: Flags | None = None  # These updates were used to set a step size, so they cannot test it.


def tolerance_of(values: Floats) -> float:
    """Return the relative error to allow in these values, which is more if they were stored as float32."""
    sample = values[-200:]
    with np.errstate(over="ignore"):
        is_float32 = np.array_equal(sample.astype(np.float32), sample, equal_nan=True)
    return FLOAT32_TOLERANCE if is_float32 else FLOAT64_TOLERANCE


def fit_step_sizes(run: Run, updates: Updates) -> StepSizes:
    """Return the simplest schedule of step sizes that explains the most updates."""
    nothing = np.zeros(len(updates.step), bool)
    with np.errstate(all="ignore"):
        best = StepSizes(np.full(len(nothing), np.nan), "unknown", updates.is_tested, nothing)
        implied = (updates.new - updates.old) / (updates.target - updates.old)
        is_usable = updates.is_tested & (implied > 0) & np.isfinite(implied)
        if not is_usable.any():
            return best
        for alpha, in_words, is_free in _schedules(run, updates, implied, is_usable):
            is_tested = updates.is_tested if is_free is None else updates.is_tested & ~is_free
            fit = StepSizes(alpha, in_words, is_tested, is_tested & updates.agree_with(alpha))
            is_now_exact = fit.share == 1 and fit.tested > updates.is_tested.sum() / 2
            if is_now_exact:
                return fit
            if fit.confirmed > best.confirmed + MIN_GAIN * fit.tested * (best.confirmed > 0):
                best = fit
    return best


def counts_so_far(keys: Ints) -> Ints:
    """Return how many times each element's key has occurred, up to and including that element."""
    order = np.argsort(keys, kind="stable")
    in_order = keys[order]
    counts = np.empty(len(keys), int)
    counts[order] = np.arange(len(keys)) - np.searchsorted(in_order, in_order) + 1
    return counts


def _schedules(run: Run, updates: Updates, implied: Floats, is_usable: Flags) -> Iterator[_Schedule]:
    """Yield the schedules that the implied step sizes suggest, from the simplest to the freest."""
    constant = _commonest(implied[is_usable])
    yield _Schedule(np.full(len(implied), constant), short(constant))

    visits = counts_so_far(updates.state * len(run.actions) + updates.action)
    yield _Schedule(1 / visits, "1/N")

    for variable in run.declared_as("alpha"):
        for delay in (0, 1):  # It may be changed between a step and its update.
            alpha = variable.values[np.minimum(updates.step + delay, len(run.steps) - 1)]
            yield _Schedule(alpha, range_in_words(alpha[is_usable]))

    for groups, cause in (
        (run.steps.episode[updates.step], ""),
        (visits, " with the number of visits"),
        (counts_so_far(updates.state), " with the number of visits to the state"),
    ):
        alpha, is_free = _median_of_each_group(groups, implied, is_usable)
        in_order = alpha[is_usable][np.argsort(groups[is_usable], kind="stable")]
        yield _Schedule(alpha, range_in_words(in_order) + cause, is_free)

    # Some visits may have been counted that we cannot see, as when neither table of double learning changed.
    yield _Schedule(1 / np.round(1 / np.where(is_usable, implied, np.nan)).clip(min=1), "1/N")

    if is_usable.sum() > SMOOTHING_WINDOW:
        yield _smoothly_falling(implied, is_usable)


def _commonest(values: Floats) -> float:
    rounded = values.astype(np.float32).round(5)
    distinct, counts = np.unique(rounded, return_counts=True)
    return float(np.median(values[rounded == distinct[counts.argmax()]]))


def _median_of_each_group(groups: Ints, implied: Floats, is_usable: Flags) -> tuple[Floats, Flags]:
    """Return each update's group's median step size, and which updates supplied those medians."""
    usable = np.flatnonzero(is_usable)
    order = usable[np.lexsort((implied[usable], groups[usable]))]
    names, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    middles = order[starts + sizes // 2]
    medians = np.full(groups.max() + 1, np.nan)
    medians[names] = implied[middles]
    is_free = np.zeros(len(groups), bool)
    is_free[middles] = True
    return medians[groups], is_free


def _smoothly_falling(implied: Floats, is_usable: Flags) -> _Schedule:
    """Return a schedule that keeps each step size which lies on a gentle fall through its neighbours."""
    values = implied[is_usable]
    windows = sliding_window_view(np.pad(values, SMOOTHING_WINDOW // 2, mode="edge"), SMOOTHING_WINDOW)
    never_rises = np.all(windows[:, 1:] <= windows[:, :-1] * (1 + 1e-4), axis=1)
    is_gentle = windows[:, -1] > windows[:, 0] * (1 - MAX_SMOOTH_CHANGE)
    alpha = np.full(len(implied), np.nan)
    alpha[is_usable] = np.where(never_rises, values, np.nan)
    is_free = np.zeros(len(implied), bool)
    is_free[is_usable] = never_rises & ~is_gentle
    return _Schedule(alpha, range_in_words(values), is_free)


def range_in_words(alpha: Floats) -> str:
    first, last = short(alpha[0]), short(alpha[-1])
    if first == last:
        return first
    return f"{'falling' if alpha[-1] < alpha[0] else 'rising'} from {first} to {last}"
