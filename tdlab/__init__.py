"""tdlab: watch values being learned from experience."""

from importlib import import_module
from typing import TYPE_CHECKING

from tdlab.errors import InputError
from tdlab.registration import register_worlds

if TYPE_CHECKING:
    from tdlab.envs.loading import load_world
    from tdlab.experiments.comparison import compare
    from tdlab.lab.lab import Lab, open_lab

__all__ = ["InputError", "Lab", "compare", "load_world", "open_lab"]
_HOMES = {
    "open_lab": "tdlab.lab.lab",
    "compare": "tdlab.experiments.comparison",
    "Lab": "tdlab.lab.lab",
    "load_world": "tdlab.envs.loading",
}


def __getattr__(name: str) -> object:
    """Names load on first use, so that the command can prepare for numpy before it is imported."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tdlab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


register_worlds()
