"""The policies that prediction methods evaluate."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats, World
from tdlab.errors import InputError, unknown
from tdlab.exact.optimal import optimal_policy
from tdlab.options import Option, assignments, read_options, spell

EPSILON = Option("epsilon", 0.0, "chance of a random action", 0, 1, symbol="ε")
CHOICES = Option("choices", "", "a greedy policy, as the app writes it")


@dataclass(frozen=True)
class Policy:
    """`uniform`, `optimal`, an action, or a policy of the world's own; random with chance ε."""

    name: str
    epsilon: float = 0.0
    choices: str = ""  # for `greedy`: each state's best actions, as bits in hexadecimal, between dots

    def __str__(self) -> str:
        settings = [f"epsilon={spell(self.epsilon)}"] if self.epsilon else []
        if self.choices:
            settings.append(f"choices={self.choices}")
        return f"{self.name}:{','.join(settings)}" if settings else self.name


OPTIMAL = Policy("optimal")


def frozen(world: World, greedy: Floats) -> Policy:
    """A learner's greedy policy, fixed as it is now."""
    masks = (
        sum(1 << bit for bit, pair in enumerate(world.pairs(state)) if greedy[pair])
        for state in range(len(world.states))
    )
    return Policy("greedy", choices=".".join(f"{mask:x}" for mask in masks))


def policy_names(world: World) -> list[str]:
    return list(dict.fromkeys([*world.policies, "uniform", *["optimal"] * world.has_model, *world.actions]))


def read_policy(world: World, text: str) -> Policy:
    """A policy from text such as `optimal:epsilon=0.2`."""
    name, _, settings = text.partition(":")
    given = read_options("a policy", [EPSILON, CHOICES], assignments(settings.split(",")))
    names, choices = policy_names(world), str(given["choices"])
    if choices and not (
        re.fullmatch(r"[0-9a-f.]+", choices)
        and len([*filter(None, choices.split("."))]) == len(world.states) == choices.count(".") + 1
    ):
        raise InputError(
            f"choices needs a hexadecimal number for each of this world's {len(world.states)} states."
        )
    found = "greedy" if choices else next((n for n in names if n.casefold() == name.strip().casefold()), None)
    if found is None:
        raise unknown("policy", name, names)
    return Policy(found, float(given["epsilon"]), choices)


def probabilities(world: World, policy: Policy, gamma: float) -> Floats:
    """π(a|s), for each pair. Where a policy's one action is not open, it picks at random."""
    if policy.choices:
        masks = [int(mask, 16) for mask in policy.choices.split(".")]
        bits = (
            masks[state] >> bit & 1
            for state, count in enumerate(world.action_counts.tolist())
            for bit in range(count)
        )
        chosen = exact.evenly(world, np.fromiter(bits, np.bool_))
    elif policy.name in world.policies:
        chosen = world.policies[policy.name]
    elif policy.name == "uniform":
        return exact.softened(world, np.zeros(len(world.state_of)), 1.0)
    elif policy.name == "optimal":
        chosen = _optimal(world, gamma)
    else:
        chosen = exact.evenly(world, world.action_of == world.actions.index(policy.name))
    return exact.softened(world, chosen, policy.epsilon)


_optimal = lru_cache(maxsize=8)(optimal_policy)
