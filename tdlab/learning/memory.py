"""A rule's memory: whatever it keeps from one step to the next, besides its estimates.

Going back restores an earlier copy of the memory. Arrays are copied together with the estimates, and any
other Python object is pickled.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray
lazy import cloudpickle

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.errors import MethodError
from tdlab.learning.arrays import lazy_zeros, leaves
from tdlab.learning.features import NO_FEATURES, Features
from tdlab.learning.linear import Linear
from tdlab.learning.log import Log
from tdlab.learning.observations import Actions
from tdlab.learning.sweeps import Sweep, model_of
from tdlab.learning.table import Table
from tdlab.learning.task import Task
from tdlab.learning.traces import FeatureTraces, Traces
from tdlab.learning.values import ValueFunction


@dataclass
class MemoryBuilder:
    """What a rule's `memory` function is given: the sizes of things, and ways to make the usual parts."""

    task: Task
    entry_count: int  # the number of states if the method learns V, or of pairs if it learns Q
    max_episode_length: int
    first_weights: Floats  # In a table, these are the first estimates.
    features: Features | None
    actions: Actions
    log: Log
    scratch_arrays: list[NDArray[Any]] = field(default_factory=list)

    @property
    def pair_count(self) -> int:
        return len(self.task.world.state_of)

    def traces(self) -> Traces:
        """Make eligibility traces, with one for each weight."""
        count = len(self.first_weights)
        kind = FeatureTraces if self.features else Traces
        return kind(
            z=np.zeros(count),
            active=np.zeros(count, np.uint32),
            active_count=np.zeros(1, np.int64),
            is_active=np.zeros(count, np.bool_),
            latest=np.zeros(1, np.int64),
            features=self.features or NO_FEATURES,
        )

    def value_function(self, number: int, weights: Floats) -> ValueFunction:
        """Make a value function with the learner's features, if any. `number` tells it apart in the log."""
        if self.features:
            return self._make(Linear, number, weights, self.entry_count, self.features)
        return self.table(number, weights)

    def table(self, number: int, estimates: Floats) -> Table:
        """Make a table that starts with these estimates. `number` tells it apart in the log."""
        return self._make(Table, number, estimates, len(estimates), None)

    def sweep(self) -> Sweep:
        """Make the memory of a method that sweeps through the world's model."""
        return Sweep(
            model=model_of(self.task),
            old_values=np.zeros(len(self.task.world.states)),
            targets=self.scratch(len(self.task.world.states)),
            number=np.zeros(1, np.int64),
            largest_change=np.zeros(1),
            task_number=np.zeros(1, np.int64),
        )

    def scratch(self, *shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """Make working space that carries nothing from one step to the next, and so is never copied."""
        array = lazy_zeros(shape, dtype)
        self.scratch_arrays.append(array)
        return array

    def scratch_by_time(self) -> Floats:
        """Make working space with a number for each time of an episode, from 0 to T."""
        return self.scratch(self.max_episode_length + 1)

    def _make[Kind: ValueFunction](
        self, kind: type[Kind], number: int, weights: Floats, entry_count: int, features: Features | None
    ) -> Kind:
        return kind(
            weights=weights.copy(),
            counts=np.zeros(entry_count, np.int64),
            targets=np.full(entry_count, np.nan),
            errors=np.full(entry_count, np.nan),
            features=features or NO_FEATURES,
            feature_counts=np.zeros(len(weights) if features else 0, np.int64),
            actions=self.actions,
            log=self.log,
            table_number=number,
        )


class Memory(Protocol):
    """A rule's memory, as the loop holds it."""

    @property
    def contents(self) -> Any:
        """The object that the rule is given."""

    def reset(self) -> None:
        """Return to how it was before the first step, for a new run."""

    def save(self) -> bytes: ...

    def restore(self, saved: bytes) -> None: ...


@compilable
class ArrayMemory(NamedTuple):
    """Memory that is made only of arrays. They lie in the workspace's block, which is copied as a whole."""

    contents: Any

    def reset(self) -> None:
        return

    def save(self) -> bytes:
        return b""

    def restore(self, saved: bytes) -> None:
        return


class ObjectMemory:
    """Memory that is any Python object. Only a rule that is not compiled can have it."""

    def __init__(self, method_name: str, contents: Any) -> None:
        self._method_name = method_name
        self.contents = contents
        self._initial = self.save()

    def reset(self) -> None:
        self.restore(self._initial)

    def save(self) -> bytes:
        try:
            # Unlike pickle, cloudpickle can copy a lambda, such as that of a defaultdict.
            return bytes(cloudpickle.dumps(self.contents))
        except (TypeError, pickle.PicklingError) as error:
            raise MethodError(
                f"The memory of {self._method_name} cannot be copied for going back: {error}."
            ) from error

    def restore(self, saved: bytes) -> None:
        self.contents = pickle.loads(saved)


def make_memory(
    method_name: str, make: Callable[[MemoryBuilder], Any] | None, builder: MemoryBuilder
) -> Memory:
    """Call a rule's `memory` function, and hold the result in the way that suits it."""
    contents = make(builder) if make else None
    if first_python_object(contents) is None:
        return ArrayMemory(contents)
    return ObjectMemory(method_name, contents)


def first_python_object(contents: Any) -> object | None:
    """Return the first part of a memory that is not a number or an array of numbers, if there is one."""
    for part in leaves(contents):
        is_array = isinstance(part, np.ndarray) and not part.dtype.hasobject
        if not (is_array or part is None or isinstance(part, int | float | np.generic)):
            found: object = part
            return found
    return None
