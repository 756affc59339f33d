"""The returns of a finished episode, which every Monte Carlo method learns from."""

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.learning.episodes import Episode


@compilable
def compute_returns(G: Floats, episode: Episode, T: int, gamma: float) -> None:
    """Fill in G[t] for every time of an episode with T steps, working back from its end (3.9)."""
    G[T] = 0.0
    for t in range(T - 1, -1, -1):
        G[t] = episode.reward(t + 1) + gamma * G[t + 1]
