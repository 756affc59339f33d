"""Exact answers, worked out from a world's model: the values of policies, and the best policy."""

from tdlab.exact.bellman import (
    TIE,
    Chain,
    accumulated,
    action_values,
    best_values,
    chances,
    distances,
    episode_length,
    evaluate,
    evenly,
    greedy,
    is_dense,
    softened,
    visits,
)

__all__ = [
    "TIE",
    "Chain",
    "accumulated",
    "action_values",
    "best_values",
    "chances",
    "distances",
    "episode_length",
    "evaluate",
    "evenly",
    "greedy",
    "is_dense",
    "softened",
    "visits",
]
