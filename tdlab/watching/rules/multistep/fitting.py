"""Measuring how well a variant explains a table's changes, and choosing the variant that does so best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.variants import Targets, Variant
from tdlab.watching.rules.step_sizes import Updates, counts_so_far, fit_step_sizes

SHORT_STRETCH = 40  # Variants are first tried on this many steps that changed the table.
MAX_FINALISTS = 8
MIN_SHARE_OF_FINALIST = 0.8
NEGLIGIBLE_CHANGE = 1e-6  # As a share of a step's largest change, this is where a trace may be dropped.

type Schedule = Callable[[Updates], Floats]  # It gives each update's step size.


@dataclass(frozen=True)
class Fit:
    """A variant's updates beside the program's. The keys say which entries were compared, at which steps."""

    history: History
    variant: Variant
    targets: Targets
    rows: Ints  # These are the indices in `targets` of `updates`, which leaves out evaluation episodes.
    updates: Updates
    alpha: Floats
    alpha_in_words: str
    confirmed: Ints
    wrong: Ints

    @property
    def share(self) -> float:
        return len(self.confirmed) / max(len(self.confirmed) + len(self.wrong), 1)

    @cached_property
    def unwritten_parameters(self) -> int:
        """How many of its parameters are not what the program says they are.

        Some mistakes show only in this way. Traces that decay by λ alone are those of the right rule for λ/γ.
        """
        is_written = self.history.is_written
        count = int(not is_written("gamma", self.variant.gamma))
        if self.variant.lam is not None:
            count += not is_written("lambda", self.variant.lam)
        known = self.alpha[np.isfinite(self.alpha)]
        if len(known) and not self.variant.stores_averages and "N" not in self.alpha_in_words:
            count += not is_written("alpha", float(known[-1]))
        return count

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some changes went untested, because their step sizes could not be found."""
        updates = self.updates
        has_changed = np.isfinite(updates.new + updates.target) & (updates.new != updates.old)
        return bool(np.any(has_changed & np.isnan(self.alpha + updates.old)))

    @cached_property
    def is_average(self) -> bool:
        """Whether each step size is 1 over the number of the entry's updates so far."""
        return np.array_equal(self.alpha, sample_average(self.updates))

    @property
    def is_beyond_doubt(self) -> bool:
        return self.share == 1 and not self.has_gaps and not self.unwritten_parameters

    @property
    def rank(self) -> tuple[float, bool, int, bool]:
        """The best fit has the lowest rank. A mistake must explain more than a right variant to win."""
        return -self.share, self.has_gaps, self.unwritten_parameters, self.variant.fault is not None


def sample_average(updates: Updates) -> Floats:
    return 1 / counts_so_far(updates.state * (updates.action.max(initial=0) + 1) + updates.action)


def best_fit(history: History, variants: Iterable[Variant]) -> Fit | None:
    """Try the variants on a short stretch and the best of them on a long one. Earlier variants win ties."""
    short_stop = history.stop_after(SHORT_STRETCH)
    finalists: list[Fit] = []
    promising = []
    for variant in variants:
        trial = fit(history, variant, short_stop)
        if trial.is_beyond_doubt and len(finalists) < MAX_FINALISTS:
            finalists.append(fit(history, variant, history.stop_after(variant.long_stretch)))
            if finalists[-1].is_beyond_doubt:
                return finalists[-1]
        elif trial.share >= MIN_SHARE_OF_FINALIST:
            promising.append(trial)

    for trial in sorted(promising, key=lambda trial: trial.rank)[:MAX_FINALISTS]:
        finalists.append(fit(history, trial.variant, history.stop_after(trial.variant.long_stretch)))
        if finalists[-1].share == 1 and not finalists[-1].has_gaps:
            break
    return min(finalists, key=lambda finalist: finalist.rank, default=None)


def fit(history: History, variant: Variant, stop: int, schedule: Schedule | None = None) -> Fit:
    """Compare a variant's updates with the program's. The step sizes are fitted, unless they are given."""
    with np.errstate(all="ignore"):  # A mistake can make the estimates overflow.
        targets = variant.targets(history, stop)
        step, entry = targets.step, targets.entry
        state, action = np.divmod(entry, history.width)
        old, new = history.before(step, entry), history.after(step, entry)
        everything = Updates(step, state, action, old, new, targets.target)
        rows = np.flatnonzero(~_is_in_evaluation(history, everything))
        updates = _only(everything, rows)
        keys = history.key(step, entry)[rows]

        is_free = np.zeros(len(rows), bool)
        if variant.stores_averages:
            alpha, in_words = np.ones(len(rows)), variant.average_in_words
        elif targets.alpha is not None:
            alpha, in_words = targets.alpha[rows], "1/N"
        elif schedule:
            alpha, in_words = schedule(updates), "as given"
        else:
            sources = rows if targets.alpha_source is None else targets.alpha_source[rows]
            alpha, in_words, is_free = _step_sizes(history, updates, keys, np.searchsorted(rows, sources))

        updates = _with_unseen_writes(updates, keys, alpha)
        agrees = updates.agree_with(alpha)
        is_tested = updates.is_tested & ~is_free & np.isfinite(updates.target) & np.isfinite(updates.old)
        if targets.alpha_source is not None:
            is_tested &= ~_is_negligible(updates, alpha)

    wrong = keys[is_tested & ~agrees]
    if targets.alpha_source is None:  # With traces, the changes themselves are among the targets.
        changed = history.changed_keys(targets.stop)
        wrong = np.concatenate([wrong, changed[~_is_among(changed, keys)]])
    return Fit(history, variant, targets, rows, updates, alpha, in_words, keys[is_tested & agrees], wrong)


def _is_among(keys: Ints, others: Ints) -> Flags:
    """This is `np.isin`, which is several times slower on these keys."""
    in_order = np.sort(others)
    return np.searchsorted(in_order, keys, side="right") > np.searchsorted(in_order, keys)


def _only(updates: Updates, rows: Ints) -> Updates:
    return Updates(*(getattr(updates, column.name)[rows] for column in fields(updates)))


def _is_in_evaluation(history: History, updates: Updates) -> Flags:
    """Return whether each update is in an episode that had something to learn, and changed nothing at all."""
    episode = history.steps.episode
    has_changes = np.bincount(episode, weights=history.change_counts) > 0
    could_learn = (
        np.bincount(episode[updates.step], weights=updates.is_tested, minlength=len(has_changes)) > 0
    )
    is_evaluation: Flags = could_learn & ~has_changes
    return is_evaluation[episode[updates.step]]


def _step_sizes(history: History, updates: Updates, keys: Ints, sources: Ints) -> tuple[Floats, str, Flags]:
    """Return each update's step size, the schedule in words, and which updates were used up in finding it.

    Several writes to one entry are seen as one change, so only an entry's single writes imply a step size.
    """
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    singles = replace(updates, new=np.where(sizes[group] == 1, updates.new, np.nan))
    leaders, leader_of_each = np.unique(sources, return_inverse=True)
    leading = _only(singles, leaders)
    schedule = fit_step_sizes(history.run, leading)
    is_free = np.zeros(len(keys), bool)
    is_free[leaders] = leading.is_tested & ~schedule.is_tested
    alpha = schedule.alpha[leader_of_each]
    is_unknown = np.isnan(alpha) & ~schedule.is_tested[leader_of_each] & (schedule.confirmed > 0)
    return alpha, schedule.in_words, is_free | is_unknown


def _with_unseen_writes(updates: Updates, keys: Ints, alpha: Floats) -> Updates:
    """Work through repeated writes to an entry, so that only the last is compared with what was stored."""
    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    if not len(repeats):
        return updates
    old, target, step_size = updates.old.tolist(), updates.target.tolist(), alpha.tolist()
    for earlier, later in zip(order[repeats].tolist(), order[repeats + 1].tolist(), strict=True):
        old[later] = old[earlier] + step_size[earlier] * (target[earlier] - old[earlier])
    new = updates.new.copy()
    new[order[repeats]] = np.nan
    return replace(updates, old=np.array(old), new=new)


def _is_negligible(updates: Updates, alpha: Floats) -> Flags:
    """Return whether each update was left out, and is so small beside its step's others that it may be."""
    size = np.nan_to_num(np.abs(updates.expected(alpha) - updates.old))
    largest = np.zeros(updates.step.max(initial=0) + 1)
    np.maximum.at(largest, updates.step, size)
    is_left_out: Flags = updates.new == updates.old
    return is_left_out & (size < NEGLIGIBLE_CHANGE * largest[updates.step])
