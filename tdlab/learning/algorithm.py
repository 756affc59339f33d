"""All that the machinery knows of a method."""

import math
import mmap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdlab.envs.world import MAX_STATES, Floats
from tdlab.learning.acting import Actor
from tdlab.learning.limits import Backup

Form = Literal["", "ratios", "features"]  # one with features has ratios too


def untouched(length: int, kind: DTypeLike) -> NDArray[Any]:
    """Zeros that take memory only as they are used. From `np.zeros` that is up to the allocator."""
    return np.frombuffer(mmap.mmap(-1, length * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY), kind)


@dataclass
class Sizes:
    """What a method needs to know to lay out its own state."""

    states: int
    pairs: int
    longest_episode: int
    first_estimates: Floats  # by entry
    weights: int  # one for each feature, or in a table for each entry
    has_ratios: bool
    scratches: list[Floats] = field(default_factory=list)

    @property
    def entries(self) -> int:
        return len(self.first_estimates)

    def no_weights(self) -> Floats:
        return np.zeros(self.weights)

    def scratch(self, *shape: int) -> Floats:
        """Room that carries nothing from one step to the next, and so is neither saved nor reset."""
        self.scratches.append(untouched(math.prod(shape), np.float64).reshape(shape))
        return self.scratches[-1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Algorithm:
    name: str
    rule: Callable[..., None]  # of the Values, a Transition, its parameters, and its own state if it has any
    parameters: type[Any]  # a named tuple, whose fields are of type float, int, bool or StepSize
    own: Callable[[Sizes], Any] | None = None  # makes that state: a named tuple of arrays, as a run begins
    actor: Actor | None = None  # with none, the agent follows the policy that is being evaluated
    on_pairs: bool = False  # its estimates are Q, not V
    needs_model: bool = False  # it learns from the world's table, not from experience
    whole_episodes: bool = False  # it looks back over all of an episode
    may_diverge: bool = False  # its estimates can grow without cause
    most_states: int = MAX_STATES
    backup: Callable[[Any], Backup | None] | None = None  # from its parameters, if it bootstraps and predicts
    calls_out: bool = False  # its rule calls a user's Python
    form: Form = ""  # what its loop has to allow for. A plain one pays nothing for the others.

    @property
    def key(self) -> str:
        return f"{self.name}+{self.form}" if self.form else self.name

    def in_form(self, form: Form) -> Algorithm:
        return _in_form(self, form) if form else self

    @property
    def control(self) -> bool:
        """Whether it seeks the best policy."""
        return self.actor is not None


@cache
def _in_form(algorithm: Algorithm, form: Form) -> Algorithm:
    return replace(algorithm, form=form)
