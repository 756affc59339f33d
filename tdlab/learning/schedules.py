"""When a method learns, and from what: each step, whole episodes, or sweeps of the world's model."""

from tdlab.envs.world import World
from tdlab.errors import InputError
from tdlab.learning.episodes import MAX_EPISODE_LENGTH, RECENT_STEPS


class Schedule:
    """Learning from each step of experience as it comes. The other schedules say how they differ."""

    source = "experience"
    waits_for_episode = False
    uses_model = False
    learns_from_returns = False  # True if every target is a complete return

    def steps_to_remember(self, longest_episode: int) -> int:
        """Return how much of an episode the rule may look back over. It is a power of two."""
        return RECENT_STEPS

    def check_world(self, method_name: str, world: World) -> None:
        """Refuse a world that this schedule cannot learn in."""

    def caveat(self, title: str, cut_episodes: int, episodes: int) -> str:
        """Return the warning that its estimates need when some episodes were cut short, or ""."""
        return ""


class AfterEachEpisode(Schedule):
    """Learning from a whole episode, once it has ended or been cut short."""

    waits_for_episode = True

    def steps_to_remember(self, longest_episode: int) -> int:
        length = min(max(longest_episode, RECENT_STEPS), MAX_EPISODE_LENGTH)
        return 1 << (length - 1).bit_length()


class FromReturns(AfterEachEpisode):
    """Learning from complete returns, as Monte Carlo does. An episode that is cut short has none."""

    learns_from_returns = True

    def caveat(self, title: str, cut_episodes: int, episodes: int) -> str:
        if not cut_episodes:
            return ""
        if cut_episodes == episodes:
            effect = "so it has learned nothing"
        else:
            effect = "so it is biased toward those that end soon"
        return f"{title} drops cut episodes ({cut_episodes:,} of {episodes:,}), {effect}."


class BySweeps(Schedule):
    """Planning from the world's model, with one sweep for each step. The agent's moves are ignored."""

    source = "a model"
    uses_model = True

    def check_world(self, method_name: str, world: World) -> None:
        if not world.has_model:
            raise InputError(f"{method_name} works from a table of the world, and {world.name} has none.")


EACH_STEP = Schedule()
AFTER_EACH_EPISODE = AfterEachEpisode()
FROM_RETURNS = FromReturns()
BY_SWEEPS = BySweeps()
