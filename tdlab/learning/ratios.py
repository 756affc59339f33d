"""Importance-sampling ratios: ρ = π(A|S) / b(A|S), for a move that b made and π is to learn from."""

from typing import NamedTuple

from tdlab.envs.world import Floats
from tdlab.learning.compilable import compilable, unsigned


class Ratios(NamedTuple):
    of_pair: Floats  # all 1, if the learner does not correct
    by_time: Floats  # of the episode's moves; it wraps round as they do
    corrects: bool


# With None for the ratios, the agent follows π. The compiler then drops all that follows from them.


@compilable
def keep_ratio(ratios: Ratios | None, pair: int, slot: int) -> float:
    if ratios is None:
        return 1.0
    ratios.by_time[slot] = rho = ratios.of_pair[pair]
    return float(rho)


@compilable
def ratio_at(ratios: Ratios | None, t: int) -> float:
    """ρ_t"""
    if ratios is None:
        return 1.0
    return float(ratios.by_time[unsigned(t & (len(ratios.by_time) - 1))])


@compilable
def corrects(ratios: Ratios | None) -> bool:
    if ratios is None:
        return False
    return ratios.corrects


@compilable
def has_ratios(ratios: Ratios | None) -> bool:
    return ratios is not None
