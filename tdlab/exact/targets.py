"""The distribution of each kind of target from one state, under a given V.

Means and variances are exact, from the world's table. Only the histograms are sampled.

With a behaviour policy b the targets are corrected, so their means are as under π. Their squares carry
ρ², and so weigh each move by π²/b in place of π. That can grow without bound, and a variance be infinite.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats, World

SAMPLES = 2000
LONGEST = 20_000  # steps; an episode still going then is finished with its expected return


@dataclass(frozen=True)
class Targets:
    world: World
    policy: Floats
    gamma: float
    values: Floats
    state: int
    behaviour: Floats | None = None
    samples: int = SAMPLES

    @property
    def _ratios(self) -> Floats:
        """By outcome."""
        b = self.policy if self.behaviour is None else self.behaviour
        by_pair: Floats = self.policy / np.where(b > 0, b, np.inf)
        return by_pair[self.world.pair_of]

    def _over_squares(self, by_outcome: Floats) -> Floats:
        """Σ b ρ² p × each, by state. What cannot happen counts for nothing, even if it is infinite."""
        world, weights = self.world, self._ratios * exact.chances(self.world, self.policy)
        terms = weights * np.where(weights > 0, by_outcome, 0.0)
        return np.bincount(world.state_of[world.pair_of], terms, len(self.values)).astype(float)

    def _accumulated(self, fade: float, paid: Floats) -> Floats:
        growth = fade * self._ratios * exact.chances(self.world, self.policy)
        return exact.accumulated(self.world, growth, self._over_squares(paid))

    def _paid_times(self, amounts: Floats, onward: Floats) -> Floats:
        products: Floats = amounts * np.where(amounts != 0, onward, 0.0)
        return products

    def return_moments(self) -> tuple[float, float]:
        """The mean and variance of W G, as ordinary sampling has it, from E[W²], E[W²G] and E[W²G²]."""
        mean, variance = replace(self, behaviour=None).lambda_moments(1.0)
        if self.behaviour is None:
            return mean, variance
        world, R = self.world, self.world.reward
        with np.errstate(invalid="ignore"):
            WW = np.where(
                world.terminal,
                1.0,
                self._accumulated(1.0, world.terminal.astype(np.float64))[world.next_state],
            )
            WWG = self._after(self._accumulated(self.gamma, self._paid_times(R, WW)))
            paid = self._paid_times(R**2 + world.noise**2, WW) + self._paid_times(2 * self.gamma * R, WWG)
        return mean, max(float(self._accumulated(self.gamma**2, paid)[self.state]) - mean**2, 0.0)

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
        if self.behaviour is not None:
            moved = mean[self.state] - self.values[self.state]
            variance[self.state] = max(self._n_step_square(n) - moved**2, 0.0)
        return float(mean[self.state]), float(variance[self.state])

    def _n_step_square(self, n: int) -> float:
        """E[W² (G − V)²]: the target that an off-policy update aims at is V + W (G − V)."""
        world, gamma, V = self.world, self.gamma, self.values[self.state]
        R, WW, WWG, WWGG = world.reward, np.ones(len(self.values)), self.values, self.values**2
        with np.errstate(all="ignore"):
            for _ in range(n):
                a, b, c = (
                    np.where(world.terminal, 1.0, WW[world.next_state]),
                    self._after(WWG),
                    self._after(WWGG),
                )
                WW, WWG = self._over_squares(a), self._over_squares(R * a + gamma * b)
                WWGG = self._over_squares((R**2 + world.noise**2) * a + 2 * gamma * R * b + gamma**2 * c)
            square = float((WWGG - 2 * V * WWG + V**2 * WW)[self.state])
        return square if np.isfinite(square) else np.inf

    def lambda_moments(self, lam: float) -> tuple[float, float]:
        """The mean and variance of G = R + γ [(1 − λ) V(S′) + λ G′]. Each is a Bellman equation."""
        world, fade = self.world, self.gamma * lam
        first = world.reward + self.gamma * (1 - lam) * self._after(self.values)
        mean = exact.evaluate(world, self.policy, fade, first)
        if self.behaviour is not None:  # the target is V + D, where D = ρ (δ + γλ D′)
            delta = (
                world.reward
                + self.gamma * self._after(self.values)
                - self.values[world.state_of[world.pair_of]]
            )
            moved = np.nan_to_num(mean - self.values)
            square = self._accumulated(
                fade**2, delta**2 + world.noise**2 + 2 * fade * delta * self._after(moved)
            )
            return float(mean[self.state]), max(float(square[self.state] - moved[self.state] ** 2), 0.0)
        surprise = np.nan_to_num(first + fade * self._after(mean) - mean[world.state_of[world.pair_of]])
        variance = exact.evaluate(world, self.policy, fade**2, surprise**2 + world.noise**2)
        return float(mean[self.state]), float(variance[self.state] + 0 * mean[self.state])

    def sample(self, n: int, lam: float, truth: Floats) -> Iterator[Floats | None]:
        """Yields None while it works, and then rows of MC, one-step, n-step and λ targets."""
        world, gamma, random = self.world, self.gamma, np.random.default_rng(0)
        chance = exact.chances(world, self.policy if self.behaviour is None else self.behaviour)
        possible = np.flatnonzero(chance > 0)
        running = np.cumsum(chance[possible])
        first = np.searchsorted(world.state_of[world.pair_of[possible]], np.arange(len(self.values) + 1))
        below = np.append(0.0, running)[first]

        # Each target is V(S) plus a weighted sum of the TD errors that follow.
        V, ratios = self.values[self.state], self._ratios
        sums, W = np.zeros((4, self.samples)), np.ones((4, self.samples))
        going, states = np.arange(self.samples), np.full(self.samples, self.state)
        for t in range(LONGEST):
            picks = np.searchsorted(running, below[states] + random.random(len(going)), side="right")
            outcomes = possible[np.minimum(picks, first[states + 1] - 1)]
            onward, ended = world.next_state[outcomes], world.terminal[outcomes]
            rewards = world.reward[outcomes] + world.noise[outcomes] * random.standard_normal(len(going))
            deltas = rewards + gamma * np.where(ended, 0.0, self.values[onward]) - self.values[states]
            W[:, going] *= np.where([[True], [t < 1], [t < n], [True]], ratios[outcomes], 1.0)
            sums[:3, going] += gamma**t * np.array([[1.0], [t < 1], [t < n]]) * deltas
            sums[3, going] += (gamma * lam) ** t * W[3, going] * deltas  # traces correct each error apart
            going, states = going[~ended], onward[~ended]
            if not len(going) or gamma**t < 1e-5:
                break
            if t % 16 == 0:
                yield None
        sums[0, going] += gamma ** (t + 1) * (truth[states] - self.values[states])
        yield np.array([W[0] * (V + sums[0]), V + W[1] * sums[1], V + W[2] * sums[2], V + sums[3]]).round(9)
