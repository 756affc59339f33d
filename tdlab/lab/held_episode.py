"""The forward and backward views of one episode, with V held fixed (Sutton & Barto, 12.1 and 12.2)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tdlab.envs.world import Floats, Ints


@dataclass(frozen=True)
class HeldEpisode:
    entries: Ints  # visited at each time
    rewards: Floats
    values: Floats  # V at each time, and then after the last step: 0 if the episode ended there
    gamma: float
    lam: float
    first: int = 0  # the time of its first move here
    ended: bool = True
    names: Mapping[int, str] = field(default_factory=dict)  # of its entries

    def n_step_returns(self, t: int) -> Floats:
        """G_{t:t+n}, for n from 1 to the end."""
        discounts = self.gamma ** np.arange(len(self.rewards) - t + 1)
        returns: Floats = np.cumsum(discounts[:-1] * self.rewards[t:]) + discounts[1:] * self.values[t + 1 :]
        return returns

    def weights(self, t: int) -> Floats:
        """(1 − λ) λ^(n−1), with all that remains on the last."""
        weights = self.lam ** np.arange(len(self.rewards) - t, dtype=np.float64)
        weights[:-1] *= 1 - self.lam
        return weights

    def lambda_return(self, t: int) -> float:
        return float(self.weights(t) @ self.n_step_returns(t))

    @cached_property
    def deltas(self) -> Floats:
        errors: Floats = self.rewards + self.gamma * self.values[1:] - self.values[:-1]
        return errors

    def forward_total(self, entry: int) -> float:
        """Σ (G_t^λ − V), over the visits to an entry."""
        return float(
            sum(
                self.lambda_return(t) - self.values[t] for t in np.flatnonzero(self.entries == entry).tolist()
            )
        )

    def credits(self, entry: int) -> Floats:
        """δ_t z_t(entry) at each time, with an accumulating trace."""
        trace, traces = 0.0, []
        for visited in self.entries.tolist():
            trace = self.gamma * self.lam * trace + (visited == entry)
            traces.append(trace)
        return np.array(traces, np.float64) * self.deltas
