"""The distribution of each kind of target from one state, under a given V.

Means and variances are exact, from the world's table. Only the histograms are sampled.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.learning import exact

SAMPLES = 2000
LONGEST = 20_000  # steps; an episode still going then is finished with its expected return


@dataclass(frozen=True)
class Targets:
    world: World
    policy: Floats
    gamma: float
    values: Floats
    state: int

    def _after(self, values: Floats) -> Floats:
        return np.where(self.world.terminal, 0.0, values[self.world.next_state])

    def n_step_moments(self, n: int) -> tuple[float, float]:
        """The mean and variance of G = R + γ G′, where G′ is the (n−1)-step target from S′."""
        world, chance = self.world, exact.chances(self.world, self.policy)
        origin, size = world.state_of[world.pair_of], len(self.values)
        mean, variance = self.values, np.zeros(size)
        for _ in range(n):
            expected = world.reward + self.gamma * self._after(mean)
            mean = np.bincount(origin, chance * expected, size).astype(float)
            scatter = (expected - mean[origin]) ** 2 + world.noise**2 + self.gamma**2 * self._after(variance)
            variance = np.bincount(origin, chance * scatter, size).astype(float)
        return float(mean[self.state]), float(variance[self.state])

    def lambda_moments(self, lam: float) -> tuple[float, float]:
        """The mean and variance of G = R + γ [(1 − λ) V(S′) + λ G′]. Each is a Bellman equation."""
        world, fade = self.world, self.gamma * lam
        first = world.reward + self.gamma * (1 - lam) * self._after(self.values)
        mean = exact.evaluate(world, self.policy, fade, first)
        surprise = np.nan_to_num(first + fade * self._after(mean) - mean[world.state_of[world.pair_of]])
        variance = exact.evaluate(world, self.policy, fade**2, surprise**2 + world.noise**2)
        return float(mean[self.state]), float(variance[self.state] + 0 * mean[self.state])

    def sample(self, n: int, lam: float, truth: Floats) -> Iterator[Floats | None]:
        """Yields None while it works, and then rows of MC, one-step, n-step and λ targets."""
        world, gamma, random = self.world, self.gamma, np.random.default_rng(0)
        chance = exact.chances(world, self.policy)
        possible = np.flatnonzero(chance > 0)
        running = np.cumsum(chance[possible])
        first = np.searchsorted(world.state_of[world.pair_of[possible]], np.arange(len(self.values) + 1))
        below = np.append(0.0, running)[first]

        # Each target is V(S) plus a weighted sum of the TD errors that follow.
        targets, states = np.full((4, SAMPLES), self.values[self.state]), np.full(SAMPLES, self.state)
        going = np.arange(SAMPLES)
        for t in range(LONGEST):
            picks = np.searchsorted(running, below[states] + random.random(len(going)), side="right")
            outcomes = possible[np.minimum(picks, first[states + 1] - 1)]
            onward, ended = world.next_state[outcomes], world.terminal[outcomes]
            rewards = world.reward[outcomes] + world.noise[outcomes] * random.standard_normal(len(going))
            deltas = rewards + gamma * np.where(ended, 0.0, self.values[onward]) - self.values[states]
            targets[:, going] += gamma**t * np.array([[1.0], [t < 1], [t < n], [lam**t]]) * deltas
            going, states = going[~ended], onward[~ended]
            if not len(going) or gamma**t < 1e-5:
                break
            if t % 16 == 0:
                yield None
        targets[0, going] += gamma ** (t + 1) * (truth[states] - self.values[states])
        yield targets.round(9)
