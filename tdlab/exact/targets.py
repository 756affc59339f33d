"""The distribution of each kind of target from one state, under a given V.

Means and variances are exact, from the world's model. Only the histograms are sampled.

With a behaviour policy b, importance sampling corrects the targets, so their means are as under π. W is the
product of the ratios ρ = π/b. The targets' squares carry ρ², and so weigh each move by π²/b in place of π.
That can grow without bound, so a variance can be infinite.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tdlab.envs.world import Floats, Ints, World
from tdlab.exact.bellman import evaluate, next_values, solve_weighted_sums
from tdlab.exact.chain import outcome_probabilities, outcome_states

SAMPLES = 2000
MAX_SAMPLED_STEPS = 20_000  # An episode that is still going then is finished with its expected return.
NEGLIGIBLE_DISCOUNT = 1e-5  # So is one whose γᵗ has fallen below this.
STEPS_BETWEEN_PAUSES = 16
SAMPLE_DECIMALS = 9  # Samples are rounded, so that targets which differ only by rounding are equal.

# The rows of a sample.
MONTE_CARLO, ONE_STEP, N_STEP, LAMBDA = KINDS = range(4)

type MeanAndVariance = tuple[float, float]


@dataclass(frozen=True)
class Targets:
    """The targets for the value of `state` under `policy`, which bootstrap from the estimates `values`."""

    world: World
    policy: Floats
    gamma: float
    values: Floats
    state: int
    behaviour: Floats | None = None
    samples: int = SAMPLES

    def return_moments(self) -> MeanAndVariance:
        """Return the mean and variance of the return G, or off-policy of W G (ordinary sampling)."""
        mean, variance = self._on_policy_lambda_moments(1.0)
        if self.behaviour is None:
            return mean, variance
        return mean, max(self._mean_squared_weighted_return() - mean**2, 0.0)

    def n_step_moments(self, n: int) -> MeanAndVariance:
        """Return the mean and variance of G = R + γ G′, where G′ is the (n − 1)-step target from S′."""
        world = self.world
        origins = outcome_states(world)
        means = self.values
        variances = np.zeros(len(means))
        for _ in range(n):
            outcome_means = world.reward + self.gamma * next_values(world, means)
            means = self._expectation(outcome_means)
            deviations = outcome_means - means[origins]
            later_variances = self.gamma**2 * next_values(world, variances)
            variances = self._expectation(deviations**2 + world.noise**2 + later_variances)

        mean = float(means[self.state])
        if self.behaviour is None:
            return mean, float(variances[self.state])
        mean_error = means[self.state] - self.values[self.state]
        return mean, float(max(self._mean_squared_n_step_error(n) - mean_error**2, 0.0))

    def lambda_moments(self, lam: float) -> MeanAndVariance:
        """Return the mean and variance of the λ-return, G = R + γ [(1 − λ) V(S′) + λ G′]."""
        if self.behaviour is None:
            return self._on_policy_lambda_moments(lam)
        return self._off_policy_lambda_moments(lam)

    def sample(self, n: int, lam: float, true_values: Floats) -> Iterator[Floats | None]:
        """Yield None while working, and then rows of sampled Monte Carlo, one-step, n-step and λ targets.

        Each target is V(S) plus a weighted sum of the TD errors that follow. `true_values` stands in for the
        rest of an episode that is too long to finish.
        """
        world = self.world
        random = np.random.default_rng(0)
        sampler = _OutcomeSampler(world, self._followed_policy)
        ratios = self._ratios
        error_sums = np.zeros((len(KINDS), self.samples))
        W = np.ones((len(KINDS), self.samples))
        unfinished = np.arange(self.samples)
        states = np.full(self.samples, self.state)

        for t in range(MAX_SAMPLED_STEPS):
            outcomes = sampler.draw(states, random)
            td_errors = self._draw_td_errors(states, outcomes, random)
            for kind, horizon in ((MONTE_CARLO, MAX_SAMPLED_STEPS), (ONE_STEP, 1), (N_STEP, n)):
                if t < horizon:
                    W[kind, unfinished] *= ratios[outcomes]
                    error_sums[kind, unfinished] += self.gamma**t * td_errors
            # Traces correct each TD error separately, by the ratios up to its own step.
            W[LAMBDA, unfinished] *= ratios[outcomes]
            error_sums[LAMBDA, unfinished] += (self.gamma * lam) ** t * W[LAMBDA, unfinished] * td_errors

            continues = ~world.terminal[outcomes]
            unfinished = unfinished[continues]
            states = world.next_state[outcomes][continues]
            if len(unfinished) == 0 or self.gamma**t < NEGLIGIBLE_DISCOUNT:
                break
            if t % STEPS_BETWEEN_PAUSES == 0:
                yield None

        remaining_errors = true_values[states] - self.values[states]
        error_sums[MONTE_CARLO, unfinished] += self.gamma ** (t + 1) * remaining_errors
        V = self.values[self.state]
        targets = [
            W[MONTE_CARLO] * (V + error_sums[MONTE_CARLO]),
            V + W[ONE_STEP] * error_sums[ONE_STEP],
            V + W[N_STEP] * error_sums[N_STEP],
            V + error_sums[LAMBDA],
        ]
        yield np.array(targets).round(SAMPLE_DECIMALS)

    def _draw_td_errors(self, states: Ints, outcomes: Ints, random: np.random.Generator) -> Floats:
        """Return δ = R + γ V(S′) − V(S) for each of these outcomes, with the reward's noise drawn."""
        world = self.world
        rewards = world.reward[outcomes] + world.noise[outcomes] * random.standard_normal(len(outcomes))
        bootstrapped = np.where(world.terminal[outcomes], 0.0, self.values[world.next_state[outcomes]])
        td_errors: Floats = rewards + self.gamma * bootstrapped - self.values[states]
        return td_errors

    def _lambda_rewards(self, lam: float) -> Floats:
        """Return R + γ (1 − λ) V(S′) by outcome. The λ-return is the sum of these, discounted by γλ."""
        return self.world.reward + self.gamma * (1 - lam) * next_values(self.world, self.values)

    def _on_policy_lambda_moments(self, lam: float) -> MeanAndVariance:
        """Return the mean and variance of the λ-return under π. Each solves a Bellman equation."""
        world = self.world
        decay = self.gamma * lam
        rewards = self._lambda_rewards(lam)
        means = evaluate(world, self.policy, decay, rewards)
        mean = float(means[self.state])
        if not np.isfinite(mean):
            return mean, np.nan
        outcome_means = rewards + decay * next_values(world, means)
        deviations = np.nan_to_num(outcome_means - means[outcome_states(world)])
        variances = evaluate(world, self.policy, decay**2, deviations**2 + world.noise**2)
        return mean, float(variances[self.state])

    def _off_policy_lambda_moments(self, lam: float) -> MeanAndVariance:
        """Return the mean and variance of the corrected λ target V + D, where D = ρ (δ + γλ D′)."""
        world = self.world
        decay = self.gamma * lam
        means = evaluate(world, self.policy, decay, self._lambda_rewards(lam))
        mean_D = np.nan_to_num(means - self.values)

        one_step_targets = world.reward + self.gamma * next_values(world, self.values)
        td_errors = one_step_targets - self.values[outcome_states(world)]
        cross_terms = 2 * decay * td_errors * next_values(world, mean_D)
        mean_D_squared = self._sum_with_squared_ratios(decay**2, td_errors**2 + world.noise**2 + cross_terms)
        variance = float(mean_D_squared[self.state] - mean_D[self.state] ** 2)
        return float(means[self.state]), max(variance, 0.0)

    def _mean_squared_weighted_return(self) -> float:
        """Return E[W²G²]. Since G = R + γ G′, it follows from E[W²] and E[W²G] at the next state."""
        world = self.world
        gamma = self.gamma
        R = world.reward
        with np.errstate(invalid="ignore"):
            W2 = self._sum_with_squared_ratios(1.0, world.terminal.astype(np.float64))
            next_W2 = next_values(world, W2, at_end=1.0)
            W2_G = self._sum_with_squared_ratios(gamma, _multiply_keeping_zeros(R, next_W2))
            reward_terms = _multiply_keeping_zeros(R**2 + world.noise**2, next_W2)
            cross_terms = _multiply_keeping_zeros(2 * gamma * R, next_values(world, W2_G))
            terms = reward_terms + cross_terms
        W2_G2 = self._sum_with_squared_ratios(gamma**2, terms)
        return float(W2_G2[self.state])

    def _mean_squared_n_step_error(self, n: int) -> float:
        """Return E[W² (G − V)²] for the n-step return G. An off-policy update aims at V + W (G − V)."""
        world = self.world
        gamma = self.gamma
        R = world.reward

        # These are E[W²], E[W²G] and E[W²G²] by state. After no steps, W is 1 and G is V.
        W2 = np.ones(len(self.values))
        W2_G = self.values
        W2_G2 = self.values**2
        with np.errstate(all="ignore"):
            for _ in range(n):
                next_W2 = next_values(world, W2, at_end=1.0)
                next_W2_G = next_values(world, W2_G)
                next_W2_G2 = next_values(world, W2_G2)
                W2 = self._expectation_with_squared_ratio(next_W2)
                W2_G = self._expectation_with_squared_ratio(R * next_W2 + gamma * next_W2_G)
                W2_G2 = self._expectation_with_squared_ratio(
                    (R**2 + world.noise**2) * next_W2 + 2 * gamma * R * next_W2_G + gamma**2 * next_W2_G2
                )
            V = self.values[self.state]
            mean_square = float((W2_G2 - 2 * V * W2_G + V**2 * W2)[self.state])
        return mean_square if np.isfinite(mean_square) else np.inf

    @property
    def _followed_policy(self) -> Floats:
        return self.policy if self.behaviour is None else self.behaviour

    @property
    def _ratios(self) -> Floats:
        """The ratio ρ = π/b of each outcome's action, which is 0 for an action that b never takes."""
        b = self._followed_policy
        pair_ratios: Floats = self.policy / np.where(b > 0, b, np.inf)
        return pair_ratios[self.world.pair_of]

    def _expectation(self, by_outcome: Floats) -> Floats:
        """Return each state's mean under π of a quantity that depends on the next outcome."""
        terms = outcome_probabilities(self.world, self.policy) * by_outcome
        return np.bincount(outcome_states(self.world), terms, len(self.values)).astype(float)

    def _expectation_with_squared_ratio(self, by_outcome: Floats) -> Floats:
        """Return each state's mean under b of ρ² times a quantity that depends on the next outcome."""
        weights = self._ratios * outcome_probabilities(self.world, self.policy)  # ρ π is the same as ρ² b.
        terms = _multiply_keeping_zeros(weights, by_outcome)
        return np.bincount(outcome_states(self.world), terms, len(self.values)).astype(float)

    def _sum_with_squared_ratios(self, discount: float, by_outcome: Floats) -> Floats:
        """Return the y that solves y(s) = E[ρ² (x + discount × y(S′))] under b, where x is `by_outcome`."""
        weights = discount * self._ratios * outcome_probabilities(self.world, self.policy)
        return solve_weighted_sums(self.world, weights, self._expectation_with_squared_ratio(by_outcome))


def _multiply_keeping_zeros(factors: Floats, others: Floats) -> Floats:
    """Return the elementwise product, in which a factor of 0 gives 0 even if the other is infinite."""
    products: Floats = factors * np.where(factors != 0, others, 0.0)
    return products


class _OutcomeSampler:
    """Draws the next outcome under a policy for many states at once, from cumulative probabilities."""

    def __init__(self, world: World, policy: Floats) -> None:
        probabilities = outcome_probabilities(world, policy)
        self._outcomes = np.flatnonzero(probabilities > 0)
        self._cumulative = np.cumsum(probabilities[self._outcomes])  # It runs on from one state to the next.
        origins = outcome_states(world)[self._outcomes]
        self._state_bounds = np.searchsorted(origins, np.arange(len(world.states) + 1))
        self._cumulative_before_state = np.append(0.0, self._cumulative)[self._state_bounds]

    def draw(self, states: Ints, random: np.random.Generator) -> Ints:
        """Return one random outcome for each of the states."""
        points = self._cumulative_before_state[states] + random.random(len(states))
        positions = np.searchsorted(self._cumulative, points, side="right")
        last_positions = self._state_bounds[states + 1] - 1  # Rounding could carry a draw past these.
        outcomes: Ints = self._outcomes[np.minimum(positions, last_positions)]
        return outcomes
