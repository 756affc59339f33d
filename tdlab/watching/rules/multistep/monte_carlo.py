"""Monte Carlo prediction and control, right and wrong.

A variant chooses which steps it learns from together, their returns, the visits that count, and how it
averages. Each choice is a small function, and a mistake replaces one of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, product
from typing import Any

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.rules.multistep import faults
from tdlab.watching.rules.multistep.faults import Fault
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.variants import Targets, Variant
from tdlab.watching.rules.step_sizes import counts_so_far
from tdlab.watching.rules.sums import written_return
from tdlab.watching.wording import short

MAX_REPEATS = 3_000  # Two mistakes go over the same steps again and again. This many show them well enough.

# The steps that are learned from together, after the last of them.


def whole_episodes(history: History) -> Iterator[range]:
    return (episode for episode in history.steps.episodes if history.steps.is_last[episode[-1]])


def terminated_episodes(history: History) -> Iterator[range]:
    return (episode for episode in history.steps.episodes if history.steps.terminated[episode[-1]])


def episodes_so_far(history: History) -> Iterator[range]:
    return (range(episode.start, t + 1) for episode in history.steps.episodes for t in episode)


def all_steps_so_far(history: History) -> Iterator[range]:
    return (range(episode.stop) for episode in whole_episodes(history))


# The return for each step of an episode.


def discounted(rewards: list[float], gamma: float) -> list[float]:
    return forwards(rewards[::-1], gamma)[::-1]


def forwards(rewards: list[float], gamma: float) -> list[float]:
    return list(accumulate(rewards, lambda G, reward: reward + gamma * G))


def undiscounted(rewards: list[float], gamma: float) -> list[float]:
    return discounted(rewards, 1)


def one_for_all(rewards: list[float], gamma: float) -> list[float]:
    return discounted(rewards, gamma)[:1] * len(rewards)


def own_reward_only(rewards: list[float], gamma: float) -> list[float]:
    return rewards


def discounted_once_more(rewards: list[float], gamma: float) -> list[float]:
    return [gamma * G for G in discounted(rewards, gamma)]


def discounted_once_each(rewards: list[float], gamma: float) -> list[float]:
    return [gamma * G for G in discounted(rewards, 1)]


def discounted_from_the_start(rewards: list[float], gamma: float) -> list[float]:
    return [gamma**t * G for t, G in enumerate(discounted(rewards, gamma))]


def discounted_from_the_end(rewards: list[float], gamma: float) -> list[float]:
    return discounted([gamma**k * reward for k, reward in enumerate(reversed(rewards))][::-1], 1)


def without_own_reward(rewards: list[float], gamma: float) -> list[float]:
    return discounted([*rewards[1:], 0.0], gamma)


def with_previous_reward(rewards: list[float], gamma: float) -> list[float]:
    return discounted([0.0, *rewards], gamma)[:-1]


def without_last_reward(rewards: list[float], gamma: float) -> list[float]:
    return discounted([*rewards[:-1], 0.0], gamma)


def one_step_late(rewards: list[float], gamma: float) -> list[float]:
    return discounted([0.0, *rewards[:-1]], gamma)


# The times in an episode that are updated.


def every_visit(entries: list[int], states: list[int]) -> list[int]:
    return list(range(len(entries)))


def first_visits(entries: list[int], states: list[int]) -> list[int]:
    return sorted({entry: t for t, entry in reversed(list(enumerate(entries)))}.values())


def last_visits(entries: list[int], states: list[int]) -> list[int]:
    return sorted({entry: t for t, entry in enumerate(entries)}.values())


def first_visits_to_states(entries: list[int], states: list[int]) -> list[int]:
    return first_visits(states, states)


# What a sum of returns, or an error, is divided by, for an update at each of these times and steps.


def returns_added(history: History, time: Ints, step: Ints) -> Ints:
    return counts_so_far(history.entry[time])


def all_visits(history: History, time: Ints, step: Ints) -> Ints:
    entry = history.entry[: step.max() + 1]
    places = np.sort(entry * len(entry) + np.arange(len(entry)))
    start = entry[time] * len(entry)
    return np.searchsorted(places, start + step, side="right") - np.searchsorted(places, start)


def returns_for_the_state(history: History, time: Ints, step: Ints) -> Ints:
    return counts_so_far(history.steps.state[time])


def returns_for_any_entry(history: History, time: Ints, step: Ints) -> Ints:
    return np.arange(len(time)) + 1


def episodes_played(history: History, time: Ints, step: Ints) -> Ints:
    return history.steps.episode[step] + 1


@dataclass(frozen=True, kw_only=True)
class MonteCarlo(Variant):
    spans: Callable[[History], Iterator[range]] = whole_episodes
    returns: Callable[[list[float], float], list[float]] = discounted
    visits: Callable[[list[int], list[int]], list[int]] = first_visits
    divisor: Callable[[History, Ints, Ints], Ints] | None = None  # Without one, it has a step size.
    count: Callable[[History, Ints, Ints], Ints] | None = None  # The step size is 1 over this, if given.
    backward: bool = False  # It updates an episode's visits from last to first.
    keeps_return: bool = False
    skipped: int | None = None  # This time in each episode is never updated. The last is -1.

    def targets(self, history: History, stop: int) -> Targets:
        time, step, G, stop = self._returns(history, stop)
        entry = history.entry[time]
        if self.divisor and len(time):
            return self._averages(history, time, step, G, stop)

        def working(row: int) -> str:
            if self.fault:
                return f"G = {short(G[row])}"
            rewards = history.steps.reward[time[row] : step[row] + 1].tolist()
            weights = [self.gamma**k for k in range(len(rewards))]
            return f"G = {written_return(rewards, weights)} = {short(G[row])}"

        alpha = 1 / self.count(history, time, step) if self.count and len(time) else None
        return Targets(step, entry, G, working, stop, alpha=alpha)

    def _returns(self, history: History, stop: int) -> tuple[Ints, Ints, Floats, int]:
        """Return each update's time of visit, step and return, and the step before which these are all."""
        rewards, entries, states = (
            column[:stop].tolist() for column in (history.steps.reward, history.entry, history.steps.state)
        )
        times: list[int] = []
        steps: list[int] = []
        returns: list[float] = []
        kept_return = 0.0
        steps_read = 0
        for span in self.spans(history):
            steps_read += len(span)
            if span.stop > stop or steps_read > span.stop + MAX_REPEATS:
                stop = min(stop, span[-1])
                break
            part = slice(span.start, span.stop)
            if self.keeps_return:
                G = discounted([*rewards[part], kept_return], self.gamma)
                kept_return = G[0]
            else:
                G = self.returns(rewards[part], self.gamma)
            chosen = self.visits(entries[part], states[part])
            if self.skipped is not None:
                chosen = [t for t in chosen if t != self.skipped % len(span)]
            if self.backward:
                chosen.reverse()
            times += [span.start + t for t in chosen]
            steps += [span[-1]] * len(chosen)
            returns += [G[t] for t in chosen]
        return np.array(times, int), np.array(steps, int), np.array(returns, float), stop

    def _averages(self, history: History, time: Ints, step: Ints, G: Floats, stop: int) -> Targets:
        """Return the sums of the returns over their counts, as they stand whenever the table is written."""
        assert self.divisor
        entry = history.entry[time]
        totals = [0.0] * history.table.first.size
        sums = np.empty(len(G))
        for row, (each_entry, each_return) in enumerate(zip(entry.tolist(), G.tolist(), strict=True)):
            totals[each_entry] += each_return
            sums[row] = totals[each_entry]
        counts = self.divisor(history, time, step)

        writing_steps = np.append(np.unique(history.changed_step), stop - 1)
        written = writing_steps[np.searchsorted(writing_steps[:-1], step)]
        _, from_the_end = np.unique(history.key(written, entry)[::-1], return_index=True)
        rows = len(G) - 1 - from_the_end

        def working(row: int) -> str:
            return f"sum of returns / count = {short(sums[rows[row]])} / {counts[rows[row]]}"

        return Targets(written[rows], entry[rows], (sums / counts)[rows], working, stop)

    def corrected(self) -> MonteCarlo:
        return MonteCarlo(
            gamma=self.gamma,
            spans=terminated_episodes if self.spans is terminated_episodes else whole_episodes,
            visits=every_visit if self.visits is every_visit else first_visits,
            divisor=returns_added if self.divisor else None,
            count=returns_added if self.count else None,
            backward=self.backward,
        )

    def method(self, per_action: bool) -> str:
        return "mc-control" if per_action else "mc"

    @property
    def options(self) -> tuple[tuple[str, str], ...]:
        return (("visit", "every" if self.visits is every_visit else "first"),)

    @property
    def stores_averages(self) -> bool:
        return self.divisor is not None


MISTAKES: list[tuple[Fault, dict[str, Any]]] = [
    (faults.LAST_VISIT_FOR_FIRST, {"visits": last_visits}),
    (faults.FIRST_VISIT_BY_STATE, {"visits": first_visits_to_states}),
    (faults.RETURN_FORWARDS, {"returns": forwards}),
    (faults.REWARDS_UNDISCOUNTED, {"returns": undiscounted}),
    (faults.ONE_RETURN_FOR_ALL, {"returns": one_for_all}),
    (faults.REWARD_FOR_RETURN, {"returns": own_reward_only}),
    (faults.REWARD_DISCOUNTED, {"returns": discounted_once_more}),
    (faults.WRONG_EXPONENT, {"returns": discounted_once_each}),
    (faults.WRONG_EXPONENT, {"returns": discounted_from_the_start}),
    (faults.WRONG_EXPONENT, {"returns": discounted_from_the_end}),
    (faults.REWARDS_OFF_BY_ONE, {"returns": without_own_reward}),
    (faults.REWARDS_OFF_BY_ONE, {"returns": with_previous_reward}),
    (faults.REWARDS_OFF_BY_ONE, {"returns": one_step_late}),
    (faults.RETURN_NOT_RESET, {"keeps_return": True}),
    (faults.EPISODE_NOT_RESET, {"spans": all_steps_so_far}),
    (faults.LAST_STEP_SKIPPED, {"skipped": -1}),
    (faults.LAST_STEP_SKIPPED, {"skipped": -1, "returns": without_last_reward}),
    (faults.LAST_REWARD_DROPPED, {"returns": without_last_reward}),
    (faults.FIRST_STEP_SKIPPED, {"skipped": 0}),
    (faults.WRONG_COUNT, {"divisor": all_visits}),
    (faults.WRONG_COUNT, {"divisor": returns_for_the_state}),
    (faults.WRONG_COUNT, {"divisor": episodes_played}),
]


def right_variants(history: History) -> Iterator[Variant]:
    if history.learns_only_at_ends:
        for gamma in history.possible_gammas():
            yield from _conventions(history, gamma)


def wrong_variants(history: History) -> Iterator[Variant]:
    mistakes = MISTAKES
    if not history.learns_only_at_ends:
        if history.change_counts.max() == 1:
            return iter(())
        mistakes = [(faults.UPDATED_IN_MID_EPISODE, {"spans": episodes_so_far})]
    variants = (
        replace(variant, fault=fault, **changes)
        for gamma in history.likely_gammas()
        for fault, changes in mistakes
        for variant in _conventions(history, gamma)
    )
    return iter(dict.fromkeys(variants))


def miscounting_variants(history: History) -> Iterator[Variant]:
    """Yield the incremental averages that divide by some other count than that of the entry's returns."""
    if not history.learns_only_at_ends:
        return
    for count, counted in [
        (episodes_played, "the number of episodes"),
        (returns_for_any_entry, "one count that all entries share"),
        (returns_for_the_state, "a count for the state, which all its actions share"),
        (all_visits, "a count of all visits, though only first visits are learned from"),
    ]:
        fault = faults.COUNT_OF_SOMETHING_ELSE
        fault = fault._replace(explanation=fault.explanation.format(counted))
        for gamma, visits, backward in product(
            history.likely_gammas(), (first_visits, every_visit), (False, True)
        ):
            yield MonteCarlo(gamma=gamma, visits=visits, backward=backward, count=count, fault=fault)


def _conventions(history: History, gamma: float) -> Iterator[MonteCarlo]:
    """Yield the right variants, leaving out those that this run could not tell from an earlier one."""
    cut_short = history.was_cut_short & history.steps.is_last
    may_discard = cut_short.any() and not history.change_counts[cut_short].all()
    spans = [whole_episodes, terminated_episodes] if may_discard else [whole_episodes]
    # Averages may be worked out only now and then, or once at the end.
    is_seldom_written = np.count_nonzero(history.change_counts) < len(history.steps.episodes) / 2
    for each_spans, visits in product(spans, (first_visits, every_visit)):
        variant = MonteCarlo(gamma=gamma, spans=each_spans, visits=visits)
        if np.count_nonzero(history.change_counts) > 1:
            yield variant
            if visits is every_visit:
                yield replace(variant, backward=True)
        if is_seldom_written:
            yield replace(variant, divisor=returns_added)
