"""A world's rules in words: what the place is, what pays, and what ends an episode.

Every number is read from the world, so the words stay true whatever its options are.
"""

from functools import lru_cache

from tdlab.envs.description import Grid
from tdlab.envs.recording import Recording
from tdlab.envs.rules.grids import grid_rules
from tdlab.envs.rules.known_worlds import known_rules
from tdlab.envs.rules.tables import live_rules, recording_rules, table_rules
from tdlab.envs.rules.wording import SQUARE, Rules
from tdlab.envs.world import World

__all__ = ["SQUARE", "Rules", "rules_of"]


@lru_cache(maxsize=2)
def rules_of(world: World, recording: Recording | None = None) -> Rules:
    """Return the rules of a world. If it has no model, the rewards are taken from any recorded episodes."""
    rules = _rules_without_aliases(world, recording)
    if not world.groups:
        return rules
    return rules._replace(
        sentences=f"{rules.sentences} Some states look alike, and share an estimate.",
        phrases=(f"{rules.phrases[0]}, some states look alike", *rules.phrases),
    )


def _rules_without_aliases(world: World, recording: Recording | None) -> Rules:
    if isinstance(world.description, Grid):
        return grid_rules(world.description, world)
    if rules := known_rules(world):
        return rules
    if world.has_model:
        return table_rules(world)
    if recording:
        return recording_rules(recording)
    return live_rules(world)
