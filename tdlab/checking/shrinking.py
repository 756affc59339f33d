"""Making a case that shows a fault as small and plain as possible, so that it can be worked by hand."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from tdlab.checking.cases import SETTING_VALUES, Case, Episode, Move
from tdlab.options import Value

MAX_ATTEMPTS = 250
# These are in order of preference.
PLAIN_ESTIMATES = (0.0, 1.0, 2.0)
PLAIN_REWARDS = (0.0, 1.0)


def shrink(case: Case, fixed_settings: Collection[str], shows_fault: Callable[[Case], bool]) -> Case:
    """Return the simplest case that still shows the fault, found by making one change at a time.

    After a change is kept, the search goes on from the same position in the new case's list of changes. It
    stops when a whole pass through that list keeps nothing.
    """
    position = 0
    pass_kept_a_change = False
    for _ in range(MAX_ATTEMPTS):
        remaining = islice(_simpler_cases(case, fixed_settings), position, None)
        candidate = next(remaining, None)
        if candidate is None:
            if not pass_kept_a_change:
                break
            position = 0
            pass_kept_a_change = False
        elif shows_fault(candidate):
            case = candidate
            pass_kept_a_change = True
        else:
            position += 1
    return case


def _simpler_cases(case: Case, fixed_settings: Collection[str]) -> Iterator[Case]:
    """Yield the cases that are one change simpler: with fewer episodes or moves, or with plainer numbers."""
    if case.first_estimates.any():
        yield replace(case, first_estimates=np.zeros_like(case.first_estimates))

    for index, episode in enumerate(case.episodes):
        earlier = case.episodes[:index]
        later = case.episodes[index + 1 :]
        if earlier or later:
            yield replace(case, episodes=earlier + later)
        for simpler in _simpler_episodes(episode):
            yield replace(case, episodes=(*earlier, simpler, *later))

    for entry, estimate in np.ndenumerate(case.first_estimates):
        for plainer in _plainer_values(float(estimate), PLAIN_ESTIMATES):
            first_estimates = case.first_estimates.copy()
            first_estimates[entry] = plainer
            yield replace(case, first_estimates=first_estimates)

    for name, values in SETTING_VALUES.items():
        if name not in fixed_settings:
            for plainer in _plainer_values(case.settings[name], values):
                yield case.with_settings({name: plainer})


def _simpler_episodes(episode: Episode) -> Iterator[Episode]:
    """Yield the episode without one move, without its time limit, with a state renamed, or a move plainer."""
    moves = episode.moves
    if len(moves) > 1:
        for index in range(len(moves)):
            yield episode._replace(moves=moves[:index] + moves[index + 1 :])

    if episode.truncated_in is not None:
        yield Episode(moves)

    for state in sorted({move.state for move in moves}):
        for lower_state in range(state):
            renamed = (move._replace(state=lower_state) if move.state == state else move for move in moves)
            yield episode._replace(moves=tuple(renamed))

    for index, move in enumerate(moves):
        for simpler in _simpler_moves(move):
            yield episode._replace(moves=(*moves[:index], simpler, *moves[index + 1 :]))


def _simpler_moves(move: Move) -> Iterator[Move]:
    """Yield the move with a plainer reward, a lower-numbered state or a lower-numbered action."""
    for reward in _plainer_values(move.reward, PLAIN_REWARDS):
        yield move._replace(reward=reward)
    for state in range(move.state):
        yield move._replace(state=state)
    for action in range(move.action):
        yield move._replace(action=action)


def _plainer_values(value: Value, plainest_first: tuple[float, ...]) -> tuple[float, ...]:
    """Return the values that come before this one in `plainest_first`, or all of them if it is not there."""
    if value in plainest_first:
        return plainest_first[: plainest_first.index(value)]
    return plainest_first
