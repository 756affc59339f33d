"""Trying an environment, to see whether its table says what `reset` and `step` do."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tdlab.envs.adapters.live import Live
from tdlab.envs.description import Table

TRIAL_STEPS, TRIAL_STARTS = 20_000, 1000
FALSE_ALARM = 1e-6  # at most this chance of doubting a true table
PRIOR_WEIGHT = 20.0


class Trials(NamedTuple):
    starts: Counter[str]
    moves: dict[tuple[str, int], Counter[tuple[str, float, bool]]]  # what followed each state and action


def try_out(live: Live, steps: int, starts: int = 0) -> Trials:
    """The agent is paid for trying what it has tried least, and so gets to far corners too."""
    trials = Trials(Counter(live.reset(steps + seed) for seed in range(starts)), defaultdict(Counter))
    novelty: dict[str, dict[int, float]] = {}

    def options(state: str) -> dict[int, float]:
        if state not in novelty:
            novelty[state] = dict.fromkeys(live.open_actions(state), 50.0)
        return novelty[state]

    state = live.reset(0)
    for count in range(1, steps):
        here = options(state)
        action = max(here, key=here.__getitem__)
        onward, reward, terminated, truncated = live.step(action, count)
        followed = trials.moves[state, action]
        followed[onward, reward, terminated] += 1
        state = live.reset(count) if terminated or truncated else onward
        here[action] = followed.total() ** -0.5 + 0.95 * max(options(state).values())
    return trials


def _evidence(claimed: Mapping[Hashable, float], seen: Mapping[Hashable, int]) -> float:
    """The log Bayes factor for other chances than those claimed, under a Dirichlet prior centred on them.

    If the claim is true, the factor passes 1 / x with a chance of at most x, however the trials were steered.
    """
    if not seen.keys() <= claimed.keys():
        return math.inf
    total = math.lgamma(PRIOR_WEIGHT) - math.lgamma(PRIOR_WEIGHT + sum(seen.values()))
    for outcome, count in seen.items():
        prior = PRIOR_WEIGHT * claimed[outcome]
        total += math.lgamma(prior + count) - math.lgamma(prior) - count * math.log(claimed[outcome])
    return total


def disagreement(table: Table, actions: tuple[str, ...], trials: Trials) -> str:
    """Where the table and the trials part, in words; nothing if they agree."""
    assert isinstance(table.start, dict)
    rows: dict[tuple[str, str], dict[Hashable, float]] = defaultdict(lambda: defaultdict(float))
    for o in table.transitions:
        rows[o.origin, o.action][o.to, o.reward, o.ends] += o.p
    doubts = {"where reset starts": _evidence(table.start, trials.starts)}  # type: ignore[arg-type]
    for (state, action), seen in trials.moves.items():
        where = f"what step does in state {state}, by action {actions[action]}"
        doubts[where] = _evidence(rows[state, actions[action]], seen)  # type: ignore[arg-type]
    worst, bar = max(doubts, key=doubts.__getitem__), math.log(2 / FALSE_ALARM)
    # One row may be far out, or many a little.
    return worst if doubts[worst] > bar + math.log(len(doubts)) or sum(doubts.values()) > bar else ""
