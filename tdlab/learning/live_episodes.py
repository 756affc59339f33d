"""Episodes of a live environment, which are played once for all the learners that take the same actions.

Each episode is seeded afresh, from the step at which it begins. So it is a function of that seed and its
actions, and the latest episodes can be kept for whichever learner comes next.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from tdlab.envs.description import Unmodelled
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, World
from tdlab.errors import InputError
from tdlab.learning.chance import ENVIRONMENT, START, random_bits
lazy from tdlab.envs.adapters.live import Live  # It imports Gymnasium, which is slow.

if TYPE_CHECKING:
    from tdlab.envs.adapters.live import Mask

KEPT_STEPS = 20_000


class Response(NamedTuple):
    """What the environment answered to one action."""

    reward: float
    next_state: int
    ending: int
    mask: Mask | None


@dataclass(eq=False, slots=True)
class LiveEpisode:
    """An episode, as far as any learner has taken it."""

    stream: int
    first_step: int
    start_state: int
    start_mask: Mask | None
    player: Player  # the copy of the environment that played it, which may still be at its end
    policy: object = None  # the task whose policy chose all of its actions, if one did
    actions: list[int] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)

    def state_and_mask_at(self, time: int) -> tuple[int, Mask | None]:
        if time == 0:
            return self.start_state, self.start_mask
        response = self.responses[time - 1]
        return response.next_state, response.mask


class EpisodeCache:
    """The latest episodes of one world, by their stream and first step."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.episodes: OrderedDict[tuple[int, int], LiveEpisode] = OrderedDict()
        self.size = 0  # in steps, counting each episode's start as one

    def add(self, episode: LiveEpisode) -> None:
        """Keep a new episode, in place of any with the same start. The oldest make room for it."""
        key = (episode.stream, episode.first_step)
        if replaced := self.episodes.pop(key, None):
            self.size -= len(replaced.actions) + 1
        while self.size > KEPT_STEPS and self.episodes:
            _, oldest = self.episodes.popitem(last=False)
            self.size -= len(oldest.actions) + 1
        if not self.episodes:
            self.size = 0  # Steps that were added to an episode after it was dropped are forgotten here.
        self.size += 1
        self.episodes[key] = episode


@lru_cache(maxsize=2)
def episode_cache(world: World) -> EpisodeCache:
    return EpisodeCache()


class Player:
    """One copy of the environment."""

    def __init__(self, world: World, description: Unmodelled) -> None:
        self._world = world
        self._cache = episode_cache(world)
        self._live = Live(
            description.environment, description.arguments, description.global_chance, description.masked
        )
        self.at_end_of: LiveEpisode | None = None  # None if a failure has left its place unknown

    def play(self, stream: int, first_step: int, actions: list[int]) -> LiveEpisode:
        """Reset the environment for the episode that begins at this step, and take these actions."""
        self.at_end_of = None
        name = self._live.reset(random_bits(stream, first_step, START) >> 32)
        start = self._state_named(name, is_terminal=False)
        episode = LiveEpisode(stream, first_step, start, self._live.latest_mask, self)
        self._cache.add(episode)
        self.at_end_of = episode
        for action in actions:
            self.step(episode, action)
        return episode

    def step(self, episode: LiveEpisode, action: int) -> None:
        """Extend the episode whose end the environment is at."""
        live = self._live
        self.at_end_of = None
        step = episode.first_step + len(episode.actions)
        seed = random_bits(episode.stream, step, ENVIRONMENT) >> 32 if live.global_chance else 0
        name, reward, terminated, truncated = live.step(action, seed)

        ending = TERMINAL if terminated else CUT if truncated else GOES_ON
        next_state = self._state_named(name, terminated)
        episode.responses.append(Response(reward, next_state, ending, live.latest_mask))
        episode.actions.append(action)
        self._cache.size += 1
        self.at_end_of = episode

    def _state_named(self, name: str, is_terminal: bool) -> int:
        world = self._world
        state = world.index.get(name, world.index[END])
        if not (is_terminal or world.nonterminal[state]):
            raise InputError(f"{world.name} reached {name}, which is outside its observation space.")
        return state
