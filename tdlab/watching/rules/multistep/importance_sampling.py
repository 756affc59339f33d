"""Off-policy Monte Carlo control with weighted importance sampling (Sutton and Barto, section 5.7)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.monte_carlo import whole_episodes
from tdlab.watching.rules.multistep.variants import Targets, Variant


@dataclass(frozen=True, kw_only=True)
class WeightedSampling(Variant):
    """The target policy is greedy, with ties going to the first action. The behaviour is ε-greedy."""

    long_stretch = 1_000
    average_in_words = "W/C"

    epsilon: float

    def targets(self, history: History, stop: int) -> Targets:
        steps = history.steps
        rows_at_start = np.nan_to_num(history.past.rows(np.arange(stop), steps.state[:stop]))
        is_greedy = rows_at_start.argmax(axis=1) == steps.action[:stop]
        probability = self.epsilon / history.width + (1 - self.epsilon) * is_greedy
        C: defaultdict[int, float] = defaultdict(float)
        stored: dict[tuple[int, int], float] = {}
        for episode in whole_episodes(history):
            if episode.stop > stop:
                break
            Q = {steps.state[t]: rows_at_start[t] for t in episode}
            G, W = 0.0, 1.0
            for t in reversed(episode):
                row, action, entry = Q[steps.state[t]], steps.action[t], history.entry[t]
                G = self.gamma * G + steps.reward[t]
                C[entry] += W
                row[action] += W / C[entry] * (G - row[action])
                stored[episode[-1], entry] = row[action]
                if action != row.argmax():
                    break
                W /= probability[t]
        step, entries = np.array(list(stored), int).reshape(-1, 2).T
        return Targets(step, entries, np.array(list(stored.values())), lambda _: "weighted average", stop)

    def corrected(self) -> WeightedSampling:
        return self

    def method(self, per_action: bool) -> str:
        return "mc-control"

    @property
    def options(self) -> tuple[tuple[str, str], ...]:
        return (("ratio", "weighted"),)

    @property
    def stores_averages(self) -> bool:
        return True


def right_variants(history: History) -> Iterator[Variant]:
    if history.table.per_action and history.learns_only_at_ends:
        epsilons = [epsilon for epsilon in history.declared("epsilon")[:2] if 0 < epsilon < 1]
        for gamma, epsilon in product(history.likely_gammas(), [1.0, *epsilons]):
            yield WeightedSampling(gamma=gamma, epsilon=epsilon)
