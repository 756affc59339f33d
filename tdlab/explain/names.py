"""What a learner's states, actions and estimates are called in an explanation."""

import numpy as np

from tdlab.envs.rules import SQUARE, rules_of
from tdlab.envs.world import World
from tdlab.explain.explanation import ARROWS
from tdlab.learning.records import NO_ENTRY
from tdlab.learning.workspace import Workspace

# What joins the names of states that share an estimate.
JOINED_IN_WORDS = " or "
JOINED_AS_OPTION = "+"  # as in `--set alias=B+D`


def state_noun(world: World) -> str:
    """Return what a newcomer would call a state: a square in a grid or a corridor, and otherwise a state."""
    return SQUARE if rules_of(world, None).state_noun == SQUARE else "state"


def describe_origin(world: World, state: int, next_state: int) -> str:
    """Refer to the state in which a move was made. After a bump, the agent has not left it."""
    whereabouts = "it is in" if next_state == state else "it left"
    return f"the {state_noun(world)} {whereabouts}"


class Names:
    def __init__(self, workspace: Workspace, joiner: str = JOINED_IN_WORDS) -> None:
        self._joiner = joiner
        self._world = workspace.world
        self._estimates = workspace.method.estimates
        self._state_of_entry = self._estimates.state_of_entries(self._world)
        self._sees_real_states = workspace.method.schedule.uses_model
        self.noun = self._estimates.noun
        self.state_noun = state_noun(self._world)

    def state_of(self, entry: int) -> int:
        return int(self._state_of_entry[entry])

    def pair_of(self, entry: int) -> int | None:
        """Return the pair that an entry of Q is about, or None for an entry of V."""
        return entry if self._estimates.are_per_action else None

    def state(self, state: int) -> str:
        """Return a state's name, without any brackets. States that share an estimate are named together."""
        world = self._world
        members = [state]
        if state in world.groups and not self._sees_real_states:
            members = np.flatnonzero(world.alias == world.alias[state]).tolist()
        names = [world.label(member).removeprefix("(").removesuffix(")") for member in members]
        return self._joiner.join(names if len(names) <= 2 else [names[0], "…"])

    def action(self, pair: int) -> str:
        name = self._world.action_name(pair)
        return ARROWS.get(name, name)

    def pair(self, pair: int, letter: str) -> str:
        """Return a name such as `h(s2,→)`."""
        return f"{letter}({self.state(int(self._world.state_of[pair]))},{self.action(pair)})"

    def entry(self, entry: int, letter: str = "") -> str:
        """Return a name such as `V(s2)` or `Q(s2,→)`. `letter` takes the place of V or Q."""
        letter = letter or self._estimates.letter
        if entry == NO_ENTRY:
            return f"{letter}(end)"
        if self._estimates.are_per_action:
            return self.pair(entry, letter)
        return f"{letter}({self.state(entry)})"
