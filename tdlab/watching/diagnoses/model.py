"""The exact model of a program's environment, and where its states and actions are in the program's table."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.toy_text import BlackjackEnv

from tdlab.envs.adapters import toy_text
from tdlab.envs.adapters.environment import WorldEnv
from tdlab.envs.catalogue.blackjack import blackjack
from tdlab.envs.table import build_table
from tdlab.envs.world import Floats, Ints, World
from tdlab.errors import InputError
from tdlab.watching.recording.tables import key_of
from tdlab.watching.run import Run

UNSEEN = -1


class Model(NamedTuple):
    world: World
    row: Ints  # For each of the world's states, this is its index in the run, or UNSEEN.
    column: Ints  # For each of the world's pairs, this is its action's index in the run.

    def by_pair(self, table: Floats) -> Floats:
        """Return a table's entry for each of the world's pairs, or 0 where the state was never seen."""
        rows = self.row[self.world.state_of]
        return np.where(rows == UNSEEN, 0.0, table[rows, self.column])


def world_of_table(env: Any) -> World | None:
    """Return the world that an environment's `P` describes, or None if it has none of the usual form."""
    try:
        unwrapped = env.unwrapped
        everywhere = np.full(len(unwrapped.P), 1 / len(unwrapped.P))
        starts = getattr(unwrapped, "initial_state_distrib", everywhere)
        return build_table(toy_text.read_table(unwrapped, "the environment", starts))
    except AttributeError, LookupError, TypeError, ValueError, InputError:
        return None


def model_of(run: Run) -> Model | None:
    """Return the model of the run's environment, or None if its steps are not known to obey one."""
    unwrapped = getattr(run.env, "unwrapped", None)
    if isinstance(unwrapped, BlackjackEnv):
        world = build_table(blackjack("deal"))
    elif isinstance(unwrapped, WorldEnv) or (
        toy_text.is_toy_text(unwrapped) and toy_text.has_standard_dynamics(unwrapped)
    ):
        table_world = world_of_table(run.env)
        if table_world is None or not _obeys_table(run):
            return None
        world = table_world
    else:
        return None
    rows = {key: index for index, key in enumerate(run.states)}
    action_names = toy_text.action_names(run.env.unwrapped)
    columns = np.array([action_names.index(name) for name in world.actions])
    row = np.array([rows.get(key_of(name), UNSEEN) for name in world.states])
    return Model(world, row, columns[world.action_of])


def _obeys_table(run: Run) -> bool:
    """Return whether `P` allows every step. It may not if a wrapper changes the states or the rewards."""
    table = run.env.unwrapped.P
    if run.states != [(state,) for state in range(len(table))]:
        return False
    possible = {
        (state, action, next_state, reward)
        for state in range(len(table))
        for action, outcomes in table[state].items()
        for _, next_state, reward, _ in outcomes
    }
    steps = run.steps
    columns = (steps.state, steps.action, steps.next_state, steps.reward)
    return possible.issuperset(zip(*(column.tolist() for column in columns), strict=True))
