"""The value function, which is all that a rule needs in order to read and move its estimates.

One interface serves V and Q, as a table (table.py) or with linear features (linear.py). An *entry* is
whatever has an estimate: a state for V, and a pair of a state and an action for Q. Each change that is made
through this interface is counted and logged, which is how any rule gets an explanation. Only `add` is not.
"""

import math
from typing import NamedTuple, NoReturn, Protocol

from tdlab.compilable import compilable, non_negative, signed
from tdlab.envs.world import Floats, Ints
from tdlab.learning.chance import integer_below
from tdlab.learning.episodes import Transition
from tdlab.learning.features import Features
from tdlab.learning.log import NOW, Log
from tdlab.learning.observations import Actions
from tdlab.learning.records import NO_ENTRY, UpdateKind
from tdlab.learning.traces import Traces


@compilable
class StepSize(NamedTuple):
    """α, which is either a constant or 1/n."""

    constant: float
    is_sample_average: bool = False

    def after(self, count: int) -> float:
        """Return the step size for an entry that has had this many updates, counting the present one."""
        if self.is_sample_average:
            return 1.0 / float(count)
        return self.constant


class Arrival(Protocol):
    """Where a step led. It can be a Transition, or a step that a method remembers."""

    @property
    def next_state(self) -> int: ...

    @property
    def is_terminal(self) -> bool: ...


@compilable
class ValueFunction(NamedTuple):
    """V or Q. A rule calls these methods, and leaves the fields alone."""

    weights: Floats  # by feature; in a table, by entry
    counts: Ints  # by entry: the n of α = 1/n
    targets: Floats  # by entry: its latest target
    errors: Floats  # by entry: its latest error
    features: Features  # empty for a table
    feature_counts: Ints  # by feature: the n of α = 1/n; empty for a table
    actions: Actions
    log: Log
    table_number: int  # which of the method's value functions this is, in the log

    # What a table and linear features each do in their own way.

    def at(self, entry: int) -> float:
        """Return V(state), or Q(pair)."""
        raise NotImplementedError

    def add(self, entry: int, amount: float) -> None:
        """w ← w + amount × x(entry). This one change is neither counted nor logged."""
        raise NotImplementedError

    def move_along(self, z: Traces, alpha: StepSize, delta: float) -> None:
        """w ← w + α δ z"""
        raise NotImplementedError

    def _count_update(self, entry: int, alpha: StepSize) -> float:
        """Count an update of the entry, and return its step size."""
        raise NotImplementedError

    def _shift(
        self, kind: UpdateKind, entry: int, time: int, target: float, error: float, size: float, share: float
    ) -> None:
        """w ← w + size × error × share × x(entry), with a row in the log."""
        raise NotImplementedError

    # Bootstrapping. Each of these is 0 if S′ is terminal, and notes what it read for the log.

    def after(self, step: Arrival) -> float:
        """Return V(S′)."""
        return self.bootstrap(step.next_state, step.is_terminal)

    def chosen_after(self, step: Transition) -> float:
        """Return Q(S′, A′), where A′ is the action that the agent has chosen to take next."""
        return self.bootstrap(step.next_pair, step.is_terminal)

    def best_after(self, step: Arrival) -> float:
        """Return the maximum over a of Q(S′, a)."""
        if step.is_terminal:
            return self.bootstrap(NO_ENTRY, True)
        best = self.best(step.next_state)
        self._note_bootstrap_from_state(step.next_state, best)
        return best

    def expected_after(self, step: Arrival, epsilon: float) -> float:
        """Return Σ π(a|S′) Q(S′, a), where π is ε-greedy."""
        if step.is_terminal:
            return self.bootstrap(NO_ENTRY, True)
        expected = (1 - epsilon) * self.best(step.next_state) + epsilon * self.mean(step.next_state)
        self._note_bootstrap_from_state(step.next_state, expected)
        return expected

    def bootstrap(self, entry: int, is_terminal: bool) -> float:
        """Return the entry's estimate for use in a target, or 0 if the episode has ended."""
        estimate = 0.0 if is_terminal else self.at(entry)
        if self.log.is_on:
            self.log.note_bootstrap(NO_ENTRY if is_terminal else entry, estimate)
        return estimate

    def _note_bootstrap_from_state(self, state: int, value: float) -> None:
        """Log a value that was made from all of a state's actions, under the name of its best one."""
        if self.log.is_on:
            _, action, _ = self.find_best(state)
            self.log.note_bootstrap(self.actions.pair(state, action), value)

    # Updating.

    def error(self, entry: int, target: float) -> float:
        """Return target − V(entry), and keep both as the entry's latest."""
        error = target - self.at(entry)
        index = non_negative(entry)
        self.targets[index] = target
        self.errors[index] = error
        return error

    def move_toward(
        self, entry: int, target: float, alpha: StepSize, time: int = NOW, rho: float = 1.0
    ) -> float:
        """V(entry) ← V(entry) + α ρ [target − V(entry)], and return the error in the brackets.

        With features, that is w ← w + α ρ [target − V(entry)] x(entry). `time` says which visit of the
        episode is being updated, if it is an earlier one.
        """
        size = self._count_update(entry, alpha)
        error = self.error(entry, target)
        self._shift(UpdateKind.REAL, entry, time, target, error, size, rho)
        return error

    def plan_toward(self, entry: int, target: float, alpha: StepSize) -> None:
        """Update as `move_toward` does, but log that the target came from a model."""
        size = self._count_update(entry, alpha)
        error = self.error(entry, target)
        self._shift(UpdateKind.PLANNED, entry, NOW, target, error, size, 1.0)

    def take_back(self, entry: int, alpha: StepSize, excess: float) -> None:
        """w ← w − α × excess × x(entry), which corrects another update. α must be a constant."""
        if excess != 0.0:
            self._shift(UpdateKind.CORRECTION, entry, NOW, math.nan, -excess, alpha.constant, 1.0)

    def skip(self, entry: int, target: float, time: int) -> None:
        """Change nothing, but log that this visit had a target which was not used."""
        if self.log.is_on:
            old = self.at(entry)
            kind = UpdateKind.SKIPPED
            self.log.write_update(
                kind, self.table_number, entry, time, old, target, target - old, 0.0, 0.0, old
            )

    def note_ratio(self, ratio: float) -> None:
        """Log that the next update is corrected by this product of importance-sampling ratios."""
        self.log.note_ratio(ratio)

    # Comparing the actions of a state, for Q. Actions that the environment masks are left out.

    def best(self, state: int) -> float:
        """Return the maximum over a of Q(state, a)."""
        best, _, _ = self.find_best(state)
        return best

    def mean(self, state: int) -> float:
        """Return the mean over a of Q(state, a)."""
        total = 0.0
        count = 0
        for pair in self.actions.pairs(state):
            if self.actions.is_allowed(pair):
                total += self.at(pair)
                count += 1
        return total / float(count)

    def is_greedy(self, state: int, action: int) -> bool:
        """Return whether no action of the state has a higher estimate than this one."""
        return self.at(self.actions.pair(state, action)) == self.best(state)

    def greedy_pair(self, state: int, tie_breaker: int) -> int:
        """Return the pair for the argmax over a of Q(state, a). The random bits choose among equals."""
        _, action, ties = self.find_best(state)
        if ties > 1:
            action = self.break_tie(state, action, ties, tie_breaker)
        return self.actions.pair(state, action)

    def break_tie(self, state: int, first_action: int, ties: int, bits: int) -> int:
        """Return one of the actions that tie with `first_action`, chosen by these random bits."""
        action = first_action
        best = self.at(self.actions.pair(state, action))
        to_pass_over = integer_below(ties, bits)
        while to_pass_over > 0:
            action += 1
            pair = self.actions.pair(state, action)
            if self.at(pair) == best and self.actions.is_allowed(pair):
                to_pass_over -= 1
        return action

    def find_best(self, state: int) -> tuple[float, int, int]:
        """Return the state's highest estimate, the first action that has it, and how many actions do."""
        first_pair = signed(self.actions.first_pairs[non_negative(state)])
        count = signed(self.actions.counts[non_negative(state)])
        if count == 4:
            # Most worlds have four actions, and the compiler unrolls a loop whose length is a constant.
            return self._scan(first_pair, 4)
        return self._scan(first_pair, count)

    def _scan(self, first_pair: int, count: int) -> tuple[float, int, int]:
        """Do the work of `find_best`. Conditional expressions compile to faster code than `if` does here."""
        best = -math.inf
        best_action = 0
        ties = 0
        has_masks = len(self.actions.masked) > 0
        for action in range(count):
            if has_masks and self.actions.masked[first_pair + action]:
                continue
            estimate = self.at(first_pair + action)
            ties = 1 if estimate > best else ties + (1 if estimate == best else 0)
            best_action = action if estimate > best else best_action
            best = estimate if estimate > best else best
        return best, best_action, ties

    def __reduce__(self) -> NoReturn:
        raise TypeError("it holds a value function, which belongs to the loop")
