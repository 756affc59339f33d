"""What every variant of a rule provides, whether it is right or makes a known mistake."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tdlab.envs.world import Floats, Ints
from tdlab.watching.rules.multistep.faults import Fault
from tdlab.watching.rules.multistep.history import History


class Targets(NamedTuple):
    """The updates that a variant would make, in order. Each moves an entry toward a target."""

    step: Ints  # This is the latest step before each update.
    entry: Ints
    target: Floats  # This is NaN where right programs differ, as they do at a time limit.
    working: Callable[[int], str]  # It writes out the arithmetic of one update's target.
    stop: int  # These are all the updates before this step.
    # With traces, each update borrows its step size from the update with this index.
    alpha_source: Ints | None = None
    alpha: Floats | None = None  # These are the step sizes, if the variant fixes them.


@dataclass(frozen=True, kw_only=True)
class Variant(ABC):
    long_stretch: ClassVar[int] = 4_000  # It is confirmed on this many steps that changed the table.
    average_in_words: ClassVar[str] = "1/N"  # This is the step size, if it stores averages.

    gamma: float
    fault: Fault | None = None
    lam: float | None = None
    n: int | None = None

    @abstractmethod
    def targets(self, history: History, stop: int) -> Targets:
        """Return the updates that this variant would make before the step `stop`."""

    @abstractmethod
    def corrected(self) -> Variant:
        """Return the variant with the same conventions and parameters, and no mistake."""

    @abstractmethod
    def method(self, per_action: bool) -> str:
        """Return the name of the built-in method that this is a variant of."""

    @property
    def options(self) -> tuple[tuple[str, str], ...]:
        return ()

    @property
    def stores_averages(self) -> bool:
        """Whether each target is a finished average, which is stored with no step size."""
        return False
