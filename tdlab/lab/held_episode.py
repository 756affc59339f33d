"""The forward and backward views of one episode, with V held fixed (Sutton and Barto, 12.1 and 12.2)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tdlab.envs.world import Floats, Ints


@dataclass(frozen=True)
class HeldEpisode:
    """An episode, or its latest moves, with estimates that do not change. Times count from its first move."""

    entries: Ints  # The state or pair that is visited at each time.
    rewards: Floats
    values: Floats  # V at each time, and then after the last step, where it is 0 if the episode ended.
    gamma: float
    lam: float
    first: int = 0  # The time, in the whole episode, of the first move that is held here.
    ended: bool = True
    names: Mapping[int, str] = field(default_factory=dict)  # The name of each entry.

    def n_step_returns(self, t: int) -> Floats:
        """Return the n-step return G_{t:t+n} for each n from 1 to the end of the episode."""
        discounts = self.gamma ** np.arange(len(self.rewards) - t + 1)
        reward_sums = np.cumsum(discounts[:-1] * self.rewards[t:])
        returns: Floats = reward_sums + discounts[1:] * self.values[t + 1 :]
        return returns

    def weights(self, t: int) -> Floats:
        """Return each n-step return's weight in the λ-return: (1 − λ) λ^(n−1), with the rest on the last."""
        weights = self.lam ** np.arange(len(self.rewards) - t, dtype=np.float64)
        weights[:-1] *= 1 - self.lam
        return weights

    def lambda_return(self, t: int) -> float:
        """Return the λ-return from time t, which is the weighted mean of the n-step returns."""
        return float(self.weights(t) @ self.n_step_returns(t))

    @cached_property
    def deltas(self) -> Floats:
        """The TD error at each time, δ = R + γ V(S′) − V(S)."""
        td_errors: Floats = self.rewards + self.gamma * self.values[1:] - self.values[:-1]
        return td_errors

    def forward_total(self, entry: int) -> float:
        """Return the forward view's total error for an entry: the sum of G_t^λ − V over its visits."""
        visit_times = np.flatnonzero(self.entries == entry).tolist()
        errors = [self.lambda_return(t) - self.values[t] for t in visit_times]
        return float(sum(errors))

    def credits(self, entry: int) -> Floats:
        """Return the backward view's δ_t z_t(entry) at each time, where z is an accumulating trace."""
        trace = 0.0
        traces = []
        for visited in self.entries.tolist():
            trace *= self.gamma * self.lam
            if visited == entry:
                trace += 1
            traces.append(trace)
        return np.array(traces, np.float64) * self.deltas
