"""tdlab: watch values being learned from experience."""

from tdlab.envs.catalogue import load_world
from tdlab.envs.registration import register_worlds
from tdlab.errors import InputError
from tdlab.lab.lab import Lab

__all__ = ["InputError", "Lab", "load_world"]

register_worlds()
