"""Where linear methods settle."""

from typing import NamedTuple

from tdlab.envs.world import Floats


class Backup(NamedTuple):
    """How far a method's target reaches, on average."""

    n: int = 1
    lam: float = 0.0
    sweeps: bool = False  # it updates all states alike, and not as they are visited
    always_settles: bool = False


class Fit(NamedTuple):
    weights: Floats
    values: Floats  # by state
    stable: bool = True  # if not, the method moves away from it
    free_directions: Floats | None = None  # orthonormal rows, along which no update moves the weights
