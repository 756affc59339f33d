"""Sampling an environment, to test whether its table `P` says what `reset` and `step` really do."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tdlab.envs.adapters.live import Live
from tdlab.envs.description import Table

INITIAL_NOVELTY = 50.0  # This exceeds any novelty that a tried action settles at, so untried ones come first.
NOVELTY_DISCOUNT = 0.95
FALSE_ALARM_PROBABILITY = 1e-6  # A true table is rejected with at most this probability.
PRIOR_WEIGHT = 20.0  # The concentration of the Dirichlet prior, as a number of samples.


class ObservedOutcome(NamedTuple):
    next_state: str
    reward: float
    terminated: bool


class Samples(NamedTuple):
    """How often each state began an episode, and how often each outcome followed each state and action."""

    starts: Counter[str]
    outcomes: dict[tuple[str, int], Counter[ObservedOutcome]]


def explore(live: Live, steps: int, resets: int = 0) -> Samples:
    """Sample `resets` first states, and then about `steps` transitions, always from the same seeds.

    The agent is greedy in a novelty value, which rewards the actions that it has tried least and is backed
    up as in Q-learning. It therefore reaches distant states that a random walk would miss.
    """
    starts = Counter(live.reset(seed) for seed in range(steps, steps + resets))
    outcomes: dict[tuple[str, int], Counter[ObservedOutcome]] = defaultdict(Counter)
    novelty: dict[str, dict[int, float]] = {}

    def novelty_in(state: str) -> dict[int, float]:
        """Return the novelty of each action that is available in the state, adding the state if it is new."""
        if state not in novelty:
            novelty[state] = dict.fromkeys(live.available_actions(state), INITIAL_NOVELTY)
        return novelty[state]

    state = live.reset(0)
    for seed in range(1, steps):
        action_novelty = novelty_in(state)
        action = max(action_novelty, key=action_novelty.__getitem__)
        next_state, reward, terminated, truncated = live.step(action, seed)
        counts = outcomes[state, action]
        counts[ObservedOutcome(next_state, reward, terminated)] += 1
        state = live.reset(seed) if terminated or truncated else next_state
        bonus = counts.total() ** -0.5
        action_novelty[action] = bonus + NOVELTY_DISCOUNT * max(novelty_in(state).values())
    return Samples(starts, outcomes)


def find_disagreement(table: Table, action_names: tuple[str, ...], samples: Samples) -> str | None:
    """Return a phrase for the behaviour that most contradicts the table, or None if the samples fit it."""
    assert isinstance(table.start, dict)
    claimed: dict[tuple[str, str], dict[ObservedOutcome, float]] = defaultdict(lambda: defaultdict(float))
    for outcome in table.transitions:
        probabilities = claimed[outcome.origin, outcome.action]
        probabilities[ObservedOutcome(outcome.to, outcome.reward, outcome.ends)] += outcome.p

    evidence = {"where reset starts": _log_bayes_factor(table.start, samples.starts)}
    for (state, action), counts in samples.outcomes.items():
        behaviour = f"what step does in state {state}, by action {action_names[action]}"
        evidence[behaviour] = _log_bayes_factor(claimed[state, action_names[action]], counts)

    # Each of the two tests may use half of the probability of a false alarm.
    threshold = math.log(2 / FALSE_ALARM_PROBABILITY)
    worst = max(evidence, key=evidence.__getitem__)
    one_is_far_off = evidence[worst] > threshold + math.log(len(evidence))
    many_are_slightly_off = sum(evidence.values()) > threshold
    return worst if one_is_far_off or many_are_slightly_off else None


def _log_bayes_factor[Event: Hashable](claimed: Mapping[Event, float], counts: Mapping[Event, int]) -> float:
    """Return the log of the evidence that the counts come from other probabilities than those claimed.

    The alternative is a Dirichlet prior centred on the claim. If the claim is true, the factor passes 1 / x
    with a probability of at most x, however the samples were steered.
    """
    if not counts.keys() <= claimed.keys():
        return math.inf
    log_factor = math.lgamma(PRIOR_WEIGHT) - math.lgamma(PRIOR_WEIGHT + sum(counts.values()))
    for event, count in counts.items():
        prior = PRIOR_WEIGHT * claimed[event]
        log_factor += math.lgamma(prior + count) - math.lgamma(prior) - count * math.log(claimed[event])
    return log_factor
