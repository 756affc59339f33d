"""A value function that is linear in features: V(s) = x(s)·w."""

import math

from tdlab.compilable import compilable, signed
from tdlab.envs.world import Floats
from tdlab.learning.log import NOW
from tdlab.learning.records import UpdateKind
from tdlab.learning.traces import Traces
from tdlab.learning.values import StepSize, ValueFunction


@compilable
class Linear(ValueFunction):
    """V or Q with features. ValueFunction describes the methods.

    An update moves every entry that shares a feature with the updated one. The log gets a row for only one
    of them, which `Log.entry_to_report` picks.
    """

    __slots__ = ()

    def at(self, entry: int) -> float:
        return self.features.dot(entry, self.weights)

    def add(self, entry: int, amount: float) -> None:
        x = self.features
        for position in x.row(entry):
            self.weights[x.feature[position]] += amount * x.amount[position]

    def move_along(self, z: Traces, alpha: StepSize, delta: float) -> None:
        latest = z.latest[0]
        size = self._count_update(latest, alpha)
        reported = self.log.entry_to_report(latest)
        old = self.at(reported) if self.log.is_on else 0.0

        for position in range(z.active_count[0]):
            feature = z.active[position]
            self.weights[feature] += alpha.after(self.feature_counts[feature]) * delta * z.z[feature]

        if not self.log.is_on:
            return
        trace = z.at(reported)
        if trace != 0.0 or reported == latest:
            group = self.features.only_feature(reported)
            if group >= 0:
                size = alpha.after(self.feature_counts[group])
            new = self.at(reported)
            kind = UpdateKind.BY_TRACE
            self.log.write_update(
                kind, self.table_number, reported, NOW, old, math.nan, delta, size, trace, new
            )

    def _count_update(self, entry: int, alpha: StepSize) -> float:
        """For α = 1/n, each state has just one feature, and n counts the updates of all that share it."""
        self.counts[entry] += 1
        if not alpha.is_sample_average:
            return alpha.constant
        group = self.features.only_feature(entry)
        if group < 0:
            return 0.0
        self.feature_counts[group] += 1
        return alpha.after(self.feature_counts[group])

    def _shift(
        self, kind: UpdateKind, entry: int, time: int, target: float, error: float, size: float, share: float
    ) -> None:
        reported = self.log.entry_to_report(entry)
        old = self.at(reported) if self.log.is_on else 0.0

        self.add(entry, size * error * share)

        if not self.log.is_on:
            return
        overlap = self.features.overlap(entry, reported)
        self.log.cursor[0]["overlap"] = overlap
        if reported != entry:
            if overlap == 0.0:
                return
            kind = UpdateKind.SHARED
            target = math.nan
        new = self.at(reported)
        share *= overlap
        self.log.write_update(kind, self.table_number, reported, time, old, target, error, size, share, new)

    # What only features need.

    def move_all_toward(self, targets: Floats, old_values: Floats, alpha: StepSize) -> float:
        """w ← w + (α / states) Σ [targets(s) − old_values(s)] x(s), and return the largest error.

        The sum is over the nonterminal states. α must be a constant.
        """
        nonterminal_count = 0
        for state in range(len(targets)):
            if self.actions.counts[state] > 0:
                nonterminal_count += 1

        largest_error = 0.0
        for state in range(len(targets)):
            if self.actions.counts[state] > 0:
                self.targets[state] = targets[state]
                self.errors[state] = targets[state] - old_values[state]
                self.add(state, alpha.constant / nonterminal_count * self.errors[state])
                largest_error = max(largest_error, abs(self.errors[state]))

        if self.log.is_on:
            self._log_sweep(old_values)
        return largest_error

    def _log_sweep(self, old_values: Floats) -> None:
        """Log how far each nonterminal state's estimate has moved."""
        for state in range(len(old_values)):
            if signed(self.actions.counts[state]) > 0:
                old = old_values[state]
                new = self.at(state)
                target = self.targets[state]
                kind = UpdateKind.PLANNED
                self.log.write_update(
                    kind, self.table_number, state, NOW, old, target, new - old, 1.0, 1.0, new
                )
