"""Turning what a user names or passes in into a `World`."""

from tdlab.envs.loading.building import MAP_OPTIONS, build, check_options, with_options
from tdlab.envs.loading.from_file import hints_of, read_file
from tdlab.envs.loading.sources import is_file_name, load_world

__all__ = [
    "MAP_OPTIONS",
    "build",
    "check_options",
    "hints_of",
    "is_file_name",
    "load_world",
    "read_file",
    "with_options",
]
