"""The policies that prediction methods evaluate."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.errors import unknown
from tdlab.learning import exact
from tdlab.options import Option, assignments, read_options, spell

EPSILON = Option("epsilon", 0.0, "chance of a random action", 0, 1, symbol="ε")


@dataclass(frozen=True)
class Policy:
    """`uniform`, `optimal`, an action, or a policy of the world's own; random with chance ε."""

    name: str
    epsilon: float = 0.0

    def __str__(self) -> str:
        return f"{self.name}:epsilon={spell(self.epsilon)}" if self.epsilon else self.name


def policy_names(world: World) -> list[str]:
    return list(dict.fromkeys([*world.policies, "uniform", "optimal", *world.actions]))


def read_policy(world: World, text: str) -> Policy:
    """A policy from text such as `optimal:epsilon=0.2`."""
    name, _, settings = text.partition(":")
    names = policy_names(world)
    found = next((known for known in names if known.casefold() == name.strip().casefold()), None)
    if found is None:
        raise unknown("policy", name, names)
    return Policy(found, float(read_options("a policy", [EPSILON], assignments([settings]))["epsilon"]))


def probabilities(world: World, policy: Policy, gamma: float) -> Floats:
    """π(a|s), for each pair. Where a policy's one action is not open, it picks at random."""
    if policy.name in world.policies:
        chosen = world.policies[policy.name]
    elif policy.name == "uniform":
        return exact.softened(world, np.zeros(len(world.state_of)), 1.0)
    elif policy.name == "optimal":
        chosen = _optimal(world, gamma)
    else:
        chosen = exact.evenly(world, world.action_of == world.actions.index(policy.name))
    return exact.softened(world, chosen, policy.epsilon)


_optimal = lru_cache(maxsize=8)(exact.optimal_policy)
