"""n-step TD and n-step SARSA, right and wrong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.rules.multistep import faults
from tdlab.watching.rules.multistep.faults import Fault
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.variants import Targets, Variant
from tdlab.watching.rules.sums import factor, written_return
from tdlab.watching.wording import short

MAX_N = 64


@dataclass(frozen=True, kw_only=True)
class NStep(Variant):
    """The defaults are the textbook's rule. In the exponents, k counts a return's m rewards from 0."""

    long_stretch = 30_000  # Some mistakes show only at a terminal state, which may take long to find.

    n: int
    delay: int = 0  # A right program may make each update one step later than it could.
    reward_exponent: Callable[[Ints, Ints], Ints] = lambda k, m: k
    bootstrap_exponent: Callable[[Ints], Ints] = lambda m: m
    reward_shift: int = 0
    missing_rewards: int = 0  # This many are left off the end of each full window.
    drops_last_reward: bool = False
    bootstrap_shift: int = 0
    bootstraps: bool = True
    bootstraps_past_end: bool = False
    finishes_episode: bool = True  # Once an episode is over, it updates the visits that are still waiting.
    clears_window: bool = True
    skips_first_visit: bool = False

    def targets(self, history: History, stop: int) -> Targets:
        steps = history.steps
        time, last, step = self._windows(history, stop)
        m = last - time + 1

        k = np.arange(self.n)
        reward_time = time[:, None] + k + self.reward_shift
        is_summed = (k < m[:, None]) & (k < self.n - self.missing_rewards) & (reward_time <= step[:, None])
        is_summed &= reward_time >= history.episode_start[time, None]
        reward_time = np.clip(reward_time, 0, len(steps) - 1)
        if self.drops_last_reward:
            is_summed &= ~steps.terminated[reward_time]
        rewards = np.where(is_summed, steps.reward[reward_time], 0)
        weights = np.broadcast_to(self.gamma ** self.reward_exponent(k, m[:, None]), rewards.shape)

        source = history.entry[last] if self.bootstrap_shift else history.next_entry[last]
        has_ended = steps.terminated[last] & (not self.bootstraps_past_end)
        next_value = np.where(has_ended | (not self.bootstraps), 0, history.before(step, source))
        discount = self.gamma ** self.bootstrap_exponent(m)
        G = (weights * rewards).sum(axis=1) + discount * next_value
        G[history.was_cut_short[step]] = np.nan
        # After the end, an earlier update of the same step may have moved the estimate that this one uses.
        source_moved = history.after(step, source) != history.before(step, source)
        G[(np.diff(step, prepend=-1) == 0) & source_moved & ~has_ended] = np.nan

        def working(row: int) -> str:
            terms = written_return(rewards[row, : m[row]].tolist(), weights[row, : m[row]].tolist())
            bootstrap = f" + {factor(discount[row])} × {factor(next_value[row])}" if next_value[row] else ""
            return f"G = {terms}{bootstrap} = {short(G[row])}"

        return Targets(step, history.entry[time], G, working, stop)

    def _windows(self, history: History, stop: int) -> tuple[Ints, Ints, Ints]:
        """Return each update's time of visit, the last step of its return, and the step when it is due."""
        episode = history.steps.episode
        time = np.arange(stop)
        end = np.searchsorted(episode, episode[time], side="right") - 1
        if not self.clears_window:
            end = np.full(stop, len(episode) - 1)
        last = np.minimum(time + self.n - 1, end)
        step = np.minimum(last + self.delay, end)
        is_updated = step < stop
        if not self.finishes_episode:
            is_updated &= time + self.n - 1 + self.delay <= end
        if self.skips_first_visit:
            is_updated &= time > history.episode_start[time]
        return time[is_updated], last[is_updated], step[is_updated]

    def corrected(self) -> NStep:
        return NStep(gamma=self.gamma, n=self.n, delay=self.delay)

    def method(self, per_action: bool) -> str:
        return "nstep-sarsa" if per_action else "nstep"


MISTAKES: list[tuple[Fault, dict[str, Any]]] = [
    (faults.DISCOUNTED_ONLY_ONCE, {"bootstrap_exponent": np.ones_like}),
    (faults.WRONG_BOOTSTRAP_EXPONENT, {"bootstrap_exponent": np.zeros_like}),
    (faults.WRONG_BOOTSTRAP_EXPONENT, {"bootstrap_exponent": lambda m: m - 1}),
    (faults.WRONG_BOOTSTRAP_EXPONENT, {"bootstrap_exponent": lambda m: m + 1}),
    (faults.REWARDS_UNDISCOUNTED, {"reward_exponent": lambda k, m: 0 * k}),
    (faults.REWARD_DISCOUNTED, {"reward_exponent": lambda k, m: k + 1}),
    (faults.WRONG_EXPONENT, {"reward_exponent": lambda k, m: k - 1}),
    (faults.WRONG_EXPONENT, {"reward_exponent": lambda k, m: m - 1 - k}),
    (faults.WRONG_EXPONENT, {"reward_exponent": lambda k, m: np.ones_like(k)}),
    (faults.LAST_VISITS_DROPPED, {"finishes_episode": False}),
    (faults.WINDOW_CARRIED_OVER, {"clears_window": False}),
    (faults.FIRST_STEP_SKIPPED, {"skips_first_visit": True}),
    (faults.BOOTSTRAPS_PAST_END, {"bootstraps_past_end": True}),
    (faults.NO_BOOTSTRAP, {"bootstraps": False}),
    (faults.BOOTSTRAP_OFF_BY_ONE, {"bootstrap_shift": -1}),
    (faults.REWARDS_OFF_BY_ONE, {"reward_shift": -1}),
    (faults.REWARDS_OFF_BY_ONE, {"reward_shift": 1}),
    (faults.REWARD_MISSING, {"missing_rewards": 1}),
    (faults.REWARD_MISSING, {"missing_rewards": 1, "drops_last_reward": True}),
    (faults.LAST_REWARD_DROPPED, {"drops_last_reward": True}),
]


def right_variants(history: History) -> Iterator[Variant]:
    return _conventions(history, history.possible_gammas())


def wrong_variants(history: History) -> Iterator[Variant]:
    for (fault, changes), variant in product(MISTAKES, _conventions(history, history.likely_gammas())):
        yield replace(variant, fault=fault, **changes)


def _conventions(history: History, gammas: list[float]) -> Iterator[NStep]:
    for lag, gamma, delay in product(_likely_lags(history), gammas, (0, 1)):
        if lag + 1 - delay > 1:
            yield NStep(gamma=gamma, n=lag + 1 - delay, delay=delay)


def _likely_lags(history: History) -> list[int]:
    """Return how many steps may pass between a visit and its update, from the entries that were changed."""
    in_mid_episode = ~history.steps.is_last[history.changed_step]
    step, entry = history.changed_step[in_mid_episode][:500], history.changed_entry[in_mid_episode][:500]
    if not len(step):  # Every episode may have been shorter than n.
        return [int(n) - 1 for n in history.declared("n") if 1 < n <= MAX_N]
    lags = np.arange(MAX_N)
    shares = (history.entry[np.maximum(step[:, None] - lags, 0)] == entry[:, None]).mean(axis=0)
    best = int(shares.argmax())
    return [best] if best and shares[best] > 0.9 else []
