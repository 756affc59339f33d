"""Learning curves, which are measured inside the loop so that many short runs need only one call."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.compilable import compilable, signed
from tdlab.envs.world import Floats, Ints
from tdlab.learning.alias_tables import Indices
from tdlab.learning.records import Rows
from tdlab.learning.values import ValueFunction


@compilable
class Curves(NamedTuple):
    """When to measure a learner of V, what to score it against, and the results so far."""

    measure_at: Ints  # episodes or steps, ending with one that is never reached
    counts_steps: bool  # True if `measure_at` is in steps
    scored_states: Indices
    error_weights: Floats  # for each of the scored states
    true_values: Floats  # by state
    observed_state: Indices  # by state
    divergence_limit: float  # An estimate that is larger than this has diverged.
    probe_state: int  # the state whose estimate is recorded
    measurements: Rows  # by run, and then by place in `measure_at`
    snapshots: NDArray[np.float32]  # the weights at each measurement, if there are rows for them

    def state_value(self, V: ValueFunction, state: int) -> float:
        return V.at(signed(self.observed_state[state]))

    def measure(self, V: ValueFunction, progress: np.void) -> None:
        """Record the run's next measurement."""
        index = progress["measurements"]
        row = self.measurements[progress["run"], index]
        row["error"] = self._rms_error(V)
        row["earned"] = progress["earned"]
        row["steps"] = progress["steps"]
        row["episodes"] = progress["episodes"]
        row["cut_episodes"] = progress["cut_episodes"]
        row["probe"] = self.state_value(V, self.probe_state)
        if index < len(self.snapshots):
            for weight in range(len(V.weights)):
                self.snapshots[index, weight] = V.weights[weight]
        progress["measurements"] += 1

    def _rms_error(self, V: ValueFunction) -> float:
        """Return the weighted root mean squared error, or infinity if any estimate has diverged."""
        total = 0.0
        has_diverged = False
        for position in range(len(self.scored_states)):
            state = signed(self.scored_states[position])
            estimate = self.state_value(V, state)
            has_diverged |= not abs(estimate) <= self.divergence_limit  # This is true of NaN too.
            error = estimate - self.true_values[state]
            total += self.error_weights[position] * error * error
        if has_diverged:
            return math.inf
        return math.sqrt(total / len(self.scored_states))


@compilable
class ActionValueCurves(Curves):
    """The curves of a learner of Q, whose value for a state is that of its best action."""

    __slots__ = ()

    def state_value(self, V: ValueFunction, state: int) -> float:
        return V.best(state)
