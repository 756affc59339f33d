"""Experience as a rule sees it: the latest transition, and the episode that it belongs to."""

from typing import Any, NamedTuple

from tdlab.compilable import compilable, non_negative, signed
from tdlab.envs.world import Flags, Floats, Ints
from tdlab.learning.alias_tables import Indices
from tdlab.learning.chance import Chance

MAX_EPISODE_LENGTH = 1 << 21  # A method that waits for the end of an episode remembers this many steps.
RECENT_STEPS = 2048  # Every other method remembers this many.


@compilable
class Episode(NamedTuple):
    """The episode so far, by time: S_0, A_0, R_1, S_1, A_1, R_2, and so on.

    The arrays by time are ring buffers whose lengths are powers of two.
    """

    real_pairs: Indices  # by time
    rewards: Floats  # by time
    ratios: Floats  # by time; written only if there is a behaviour policy
    was_greedy: Flags  # by time; written only for control
    first_visit_times: Ints  # by entry; written only if the method waits for the end of the episode
    observed_state: Indices  # by real pair
    observed_pair: Indices  # by real pair
    entry: Indices  # by real pair; `observed_state` if the method learns V, and `observed_pair` for Q

    def state(self, t: int) -> int:
        """Return S_t."""
        return signed(self.observed_state[self.real_pairs[self.slot(t)]])

    def pair(self, t: int) -> int:
        """Return the pair (S_t, A_t)."""
        return signed(self.observed_pair[self.real_pairs[self.slot(t)]])

    def reward(self, t: int) -> float:
        """Return R_t, the reward for the action that was taken at time t − 1."""
        return float(self.rewards[self.slot(t - 1)])

    def rho(self, t: int) -> float:
        """Return ρ_t = π(A_t|S_t) / b(A_t|S_t)."""
        return float(self.ratios[self.slot(t)])

    def is_first_visit(self, t: int) -> bool:
        """Return whether S_t is missing from S_0 to S_{t−1}. For a method that learns Q, it is the pair."""
        return bool(self.first_visit_times[self._entry_at(t)] == t)

    def note_visit(self, t: int) -> None:
        """Update the first-visit times, once the move at time t has been stored.

        They are never cleared. A time that is left over from an earlier episode is recognised because this
        episode was somewhere else at that time, or has not reached it yet.
        """
        entry = self._entry_at(t)
        noted = self.first_visit_times[entry]
        was_visited = (noted < t) & (self._entry_at(noted) == entry)
        self.first_visit_times[entry] = noted if was_visited else t

    def slot(self, t: int) -> int:
        """Return where time t is kept in the ring buffers."""
        return non_negative(t & (len(self.real_pairs) - 1))

    def _entry_at(self, t: int) -> int:
        return signed(self.entry[self.real_pairs[self.slot(t)]])

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy as None, so that a rule can keep old transitions without copying the episode with each."""
        return type(None), ()


class Transition(NamedTuple):
    """One step of experience: S, A, R, S′. States and pairs are whole numbers that index V and Q."""

    time: int  # t, counted from 0 in each episode
    state: int  # S
    pair: int  # S and A together
    reward: float  # R
    next_state: int  # S′
    next_pair: int  # S′ and A′ together, if the agent chooses A′ before the update
    is_terminal: bool  # S′ is terminal
    is_last: bool  # The episode is over: S′ is terminal, or a time limit has cut it short.
    is_greedy: bool  # No action looked better than A when it was chosen.
    epsilon: float  # the agent's present chance of exploring
    rho: float  # π(A|S) / b(A|S), or 1 if there is no behaviour policy
    chance: Chance
    episode: Episode  # up to and including this step
