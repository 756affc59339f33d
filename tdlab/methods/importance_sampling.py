"""Off-policy Monte Carlo prediction, by importance sampling (sections 5.5 and 5.6).

`mc` uses these rules when there is a behaviour policy. W is the product of ρ over the rest of the episode.
"""

from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.learning.episodes import Episode, Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Rule
from tdlab.learning.values import StepSize, ValueFunction
from tdlab.methods.returns import compute_returns


class SamplingParameters(NamedTuple):
    gamma: float
    alpha: StepSize
    every: bool  # True for visit=every


class WeightedReturns(NamedTuple):
    G: Floats  # by time
    W: Floats  # by time
    C: Floats  # by state: the sum of the W that it has had
    mean_W: Floats  # by state: a running mean of them, which takes the place of C when α is a constant


def weighted_returns(build: MemoryBuilder) -> WeightedReturns:
    return WeightedReturns(
        G=build.scratch_by_time(),
        W=build.scratch_by_time(),
        C=np.zeros(build.entry_count),
        mean_W=np.ones(build.entry_count),
    )


@compilable
def ordinary_sampling(
    V: ValueFunction, memory: WeightedReturns, step: Transition, p: SamplingParameters
) -> None:
    """Move each visited state toward its return multiplied by W (5.5). This is unbiased, but noisy."""
    if not step.is_terminal:
        return
    episode = step.episode
    T = step.time + 1
    compute_returns(memory.G, episode, T, p.gamma)
    compute_weights(memory.W, episode, T)
    for t in range(T):
        V.note_ratio(memory.W[t])
        if p.every or episode.is_first_visit(t):
            V.move_toward(episode.state(t), memory.W[t] * memory.G[t], p.alpha, time=t)
        else:
            V.skip(episode.state(t), memory.G[t], time=t)


@compilable
def weighted_sampling(
    V: ValueFunction, memory: WeightedReturns, step: Transition, p: SamplingParameters
) -> None:
    """Move each visited state toward its return, by a step of W / C (5.8). This is biased, but steady."""
    if not step.is_terminal:
        return
    episode = step.episode
    T = step.time + 1
    compute_returns(memory.G, episode, T, p.gamma)
    compute_weights(memory.W, episode, T)
    for t in range(T):
        V.note_ratio(memory.W[t])
        if p.every or episode.is_first_visit(t):
            step_size = add_weight(memory, episode.state(t), memory.W[t], p.alpha)
            V.move_toward(episode.state(t), memory.G[t], StepSize(step_size, False), time=t)
        else:
            V.skip(episode.state(t), memory.G[t], time=t)


@compilable
def compute_weights(W: Floats, episode: Episode, T: int) -> None:
    """Fill in W[t] = ρ_t ρ_{t+1} … ρ_{T−1} for every time of an episode with T steps (5.3)."""
    W[T] = 1.0
    for t in range(T - 1, -1, -1):
        W[t] = W[t + 1] * episode.rho(t)


@compilable
def add_weight(memory: WeightedReturns, state: int, W: float, alpha: StepSize) -> float:
    """Add W to the state's total C, and return the step size W / C.

    With a constant α, the total forgets: C ← (1 − α) C + W, from C = 1 / α. Then α C is a running mean of W,
    and the step is α when every W is 1.
    """
    memory.C[state] += W
    memory.mean_W[state] = (1 - alpha.constant) * memory.mean_W[state] + alpha.constant * W
    if W == 0.0 or memory.mean_W[state] == 0.0:
        return 0.0
    if alpha.is_sample_average:
        return float(W / memory.C[state])
    return float(alpha.constant * W / memory.mean_W[state])


ORDINARY = Rule(
    function=ordinary_sampling,
    parameters=SamplingParameters,
    memory=weighted_returns,
    equation="V(S) ← V(S) + α [W G − V(S)], at the end, where W = Π ρ",
    equation_with_features="w ← w + α [W G − V(S)] x(S), at the end, where W = Π ρ",
)
WEIGHTED = Rule(
    function=weighted_sampling,
    parameters=SamplingParameters,
    memory=weighted_returns,
    equation="V(S) ← V(S) + (W / C) [G − V(S)], at the end, where W = Π ρ and C = Σ W",
)
