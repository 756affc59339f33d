"""The policies that prediction methods evaluate: their names, their text form and their probabilities."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tdlab import exact
from tdlab.envs.world import Flags, Floats, World
from tdlab.errors import InputError, unknown
from tdlab.exact.optimal import optimal_policy
from tdlab.options import Option, assignments, read_options, spell

EPSILON = Option("epsilon", 0.0, "chance of a random action", 0, 1, symbol="ε")
CHOICES = Option("choices", "", "a greedy policy, as the app writes it")

_cached_optimal_policy = lru_cache(maxsize=8)(optimal_policy)


@dataclass(frozen=True)
class Policy:
    """A named policy, which takes a random action with probability ε.

    The name is `uniform`, `optimal`, `greedy`, an action, or a policy that the world defines.
    """

    name: str
    epsilon: float = 0.0
    choices: str = ""  # For `greedy`: a hexadecimal bit mask of each state's best actions, joined by dots.

    def __str__(self) -> str:
        """Return the text that `read_policy` reads."""
        settings = []
        if self.epsilon:
            settings.append(f"epsilon={spell(self.epsilon)}")
        if self.choices:
            settings.append(f"choices={self.choices}")
        if not settings:
            return self.name
        return f"{self.name}:{','.join(settings)}"


OPTIMAL = Policy("optimal")
UNIFORM = Policy("uniform")


def frozen(world: World, greedy_probabilities: Floats) -> Policy:
    """Return a fixed policy that takes the same actions as a learner's greedy policy does now."""
    masks = []
    for state in range(len(world.states)):
        mask = 0
        for bit, pair in enumerate(world.pairs(state)):
            if greedy_probabilities[pair]:
                mask |= 1 << bit
        masks.append(f"{mask:x}")
    return Policy("greedy", choices=".".join(masks))


def policy_names(world: World) -> list[str]:
    """Return the names of the policies that a user can choose in this world, without repeats."""
    names = [*world.policies, UNIFORM.name]
    if world.has_model:
        names.append(OPTIMAL.name)
    names.extend(world.actions)
    return list(dict.fromkeys(names))


def read_policy(world: World, text: str) -> Policy:
    """Parse text such as `optimal:epsilon=0.2` as a policy, or raise InputError."""
    name, _, settings_text = text.partition(":")
    settings = read_options("a policy", [EPSILON, CHOICES], assignments(settings_text.split(",")))
    epsilon = float(settings["epsilon"])
    choices = str(settings["choices"])
    if choices:
        _check_choices(world, choices)
        return Policy("greedy", epsilon, choices)

    names = policy_names(world)
    for candidate in names:
        if candidate.casefold() == name.strip().casefold():
            return Policy(candidate, epsilon)
    raise unknown("policy", name, names)


def _check_choices(world: World, choices: str) -> None:
    """Raise InputError unless `choices` is one hexadecimal number for each state, joined by dots."""
    masks = choices.split(".")
    state_count = len(world.states)
    are_hexadecimal = all(re.fullmatch(r"[0-9a-f]+", mask) for mask in masks)
    if len(masks) != state_count or not are_hexadecimal:
        raise InputError(f"choices needs a hexadecimal number for each of this world's {state_count} states.")


def probabilities(world: World, policy: Policy, gamma: float) -> Floats:
    """Return π(a|s) for each pair. A one-action policy picks at random in a state that lacks its action."""
    if policy.choices:
        without_epsilon = exact.uniform_over(world, _decode_choices(world, policy.choices))
    elif policy.name in world.policies:
        without_epsilon = world.policies[policy.name]
    elif policy.name == UNIFORM.name:
        return exact.softened(world, np.zeros(len(world.state_of)), epsilon=1.0)
    elif policy.name == OPTIMAL.name:
        without_epsilon = _cached_optimal_policy(world, gamma)
    else:
        action = world.actions.index(policy.name)
        without_epsilon = exact.uniform_over(world, world.action_of == action)
    return exact.softened(world, without_epsilon, policy.epsilon)


def _decode_choices(world: World, choices: str) -> Flags:
    """Return whether each pair is chosen, given a hexadecimal bit mask for each state, joined by dots."""
    masks = [int(mask, 16) for mask in choices.split(".")]
    is_chosen = []
    for state, action_count in enumerate(world.action_counts.tolist()):
        for bit in range(action_count):
            is_chosen.append((masks[state] >> bit) & 1)
    return np.array(is_chosen, np.bool_)
