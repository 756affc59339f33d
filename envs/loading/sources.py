"""Deciding where a world comes from: the catalogue, a file, Gymnasium or a Python object."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import structs

from tdlab.envs.catalogue import ALIAS, WORLDS, BuiltIn
from tdlab.envs.description import Description, Grid
from tdlab.envs.grid import cells_of, text_of
from tdlab.envs.loading.building import build, check_options, with_options
from tdlab.envs.loading.from_file import hints_of, read_file
from tdlab.envs.world import World
from tdlab.errors import InputError, unknown
from tdlab.files import read_text, reading
from tdlab.options import read_options
lazy from tdlab.envs.adapters.from_gymnasium import describe_environment
lazy from tdlab.envs.loading.from_object import load_object
lazy from tdlab.envs.readers.readings import Hints
lazy from tdlab.envs.shape import SHAPE, SHAPE_PATTERN

GYMNASIUM_ID = re.compile(r"-v\d+$|^[\w.]{2,}:[\w/-]+$")  # `Name-v0` or `module:Name`, but not `C:/name`
PATH_PUNCTUATION = re.compile(r"[./\\]")


def load_world(
    name: object, options: Mapping[str, object] | None = None, *, legend: str = "", columns: str = ""
) -> World:
    """Load a world from a built-in name, a file, a Gymnasium id or environment, a table `P`, or `(P, R)`.

    `options` are the world's settings, as `--set` gives them. `legend` and `columns` say how to read a file.
    """
    check_options(options)
    options = options or {}
    hints = hints_of(options, legend, columns)
    if isinstance(name, Path) or (isinstance(name, str) and is_file_name(name)):
        return _load_file(Path(name), hints)
    if legend or columns:
        flag = "--legend" if legend else "--columns"
        raise InputError(f"{flag} says how to read a file, and none is named for it.")
    if isinstance(name, str):
        return _load_by_name(name, options)
    return load_object(name, options)


def is_file_name(name: str) -> bool:
    """Return whether a world's name refers to a file.

    A built-in name takes precedence over a file, and an existing file over a Gymnasium id.
    """
    if name.strip().lower() in WORLDS:
        return False
    if os.path.exists(name):
        return True
    return bool(PATH_PUNCTUATION.search(name)) and not GYMNASIUM_ID.search(name)


def _load_file(path: Path, hints: Hints) -> World:
    with reading(path):
        contents = read_file(read_text(path), path, hints)
        if not isinstance(contents, World):
            raise InputError("It holds episodes, and not a world.")
        return contents


def _load_by_name(name: str, options: Mapping[str, object]) -> World:
    """Build the built-in world or the Gymnasium environment that has this name."""
    texts = {key: str(value) if isinstance(value, str) else repr(value) for key, value in options.items()}
    final_options = {key: text for key, text in texts.items() if _applies_to_description(key, text)}
    other_options = {key: text for key, text in texts.items() if key not in final_options}

    built_in = WORLDS.get(name.strip().lower())
    if built_in:
        world = build(with_options(_describe_built_in(built_in, options), final_options))
    elif GYMNASIUM_ID.search(name):
        imported = describe_environment(name, other_options)
        world = build(with_options(imported.description, final_options))
        world.note = imported.note
        world.max_steps = imported.max_steps
    else:
        raise unknown("world", name, WORLDS, "A file, or a Gymnasium id such as FrozenLake-v1, works too.")
    world.options = dict(options)
    return world


def _applies_to_description(key: str, text: str) -> bool:
    """Return whether an option applies to a finished description, and not to whatever makes it.

    An environment may have a `shape` argument of its own, so only ROWSxCOLUMNS is withheld from it.
    """
    if key.lower() == SHAPE.name:
        return bool(SHAPE_PATTERN.fullmatch(text))
    return key.lower() == ALIAS.name


def _describe_built_in(built_in: BuiltIn, options: Mapping[str, object]) -> Description:
    """Check the options, and return the built-in world's description for all of them except `alias`."""
    arguments = read_options(built_in.name, built_in.all_options, options)
    del arguments[ALIAS.name]
    description = structs.replace(built_in.describe(**arguments), name=built_in.name)
    if isinstance(description, Grid):
        # A map that is written in source code is indented, which would show in a saved file.
        aligned_map = text_of(cells_of(description.map))
        return structs.replace(description, map=aligned_map)
    return description
