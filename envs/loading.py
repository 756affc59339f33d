"""How a name becomes a World: a built-in one, a file, or a Gymnasium id."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from tdlab.envs.catalogue import ALIAS, PAY, SLIP, STEP, WORLDS
from tdlab.envs.description import Description, Grid, Table
from tdlab.envs.grid import build_grid, cells_of, text_of
from tdlab.envs.table import build_table
from tdlab.envs.unmodelled import build_unmodelled
from tdlab.envs.world import World
from tdlab.errors import InputError, expect, unknown
from tdlab.files import read_text, reading
from tdlab.options import Option, read_options

GOAL = replace(STEP, name="goal", default=1.0, meaning="what G pays")
BUMP = replace(STEP, name="bump", meaning="extra reward for moving into a wall")
MAP_OPTIONS = (STEP, SLIP, PAY, GOAL, BUMP)


def build(description: Description) -> World:
    if isinstance(description, Grid):
        return build_grid(description)
    return build_table(description) if isinstance(description, Table) else build_unmodelled(description)


def is_file_name(name: str) -> bool:
    """A built-in name comes first, then a file, then a Gymnasium id."""
    if name.strip().lower() in WORLDS:
        return False
    return os.path.exists(name) or (not _is_id(name) and bool(re.search(r"[./\\]", name)))


def _is_id(name: str) -> bool:
    return bool(re.search(r"-v\d+$|^[\w.]{2,}:[\w/-]+$", name))


def check_options(options: Mapping[str, object] | None) -> None:
    expect("options", options, Mapping | None, "a dict")
    for key in options or ():
        expect("Each key of options", key, str, "text")


def load_world(name: str | Path, options: Mapping[str, object] | None = None) -> World:
    """The world with this built-in name, file name or Gymnasium id."""
    expect("name", name, str | Path, "a world's name or a path")
    check_options(options)
    if isinstance(name, Path) or is_file_name(name):
        with reading(Path(name)):
            return read_world(read_text(Path(name)), Path(name), options)
    given = {
        key: str(value) if isinstance(value, str) else repr(value) for key, value in (options or {}).items()
    }
    rest = {key: value for key, value in given.items() if key.lower() != ALIAS.name}
    description: Description
    note, max_steps = "", None
    if row := WORLDS.get(name.strip().lower()):
        values = read_options(row.name, row.all_options, options or {})
        del values[ALIAS.name]
        description = structs.replace(row.describe(**values), name=row.name)
        if isinstance(description, Grid):
            description = structs.replace(description, map=text_of(cells_of(description.map)))
    elif _is_id(name):
        from tdlab.envs.from_gymnasium import describe  # Gymnasium takes a tenth of a second to load

        description, note, max_steps = describe(name, rest)
    else:
        raise unknown("world", name, WORLDS, "A file, or a Gymnasium id such as FrozenLake-v1, works too.")
    world = build(with_options(description, {key: value for key, value in given.items() if key not in rest}))
    world.options, world.note, world.max_steps = dict(options or {}), note, max_steps
    return world


def with_options(description: Description, given: Mapping[str, object]) -> Description:
    known: tuple[Option, ...] = (*MAP_OPTIONS, ALIAS) if isinstance(description, Grid) else (ALIAS,)
    values = read_options(description.name, known, given)
    return structs.replace(description, **{key.lower(): values[key.lower()] for key in given})


def is_world_file(text: str, path: Path) -> bool:
    return path.suffix.lower() == ".toml" or bool(
        re.search(r"(?im)^(\[\[transitions\]\]|transitions *=)", text)
    )


def read_world(text: str, path: Path, options: Mapping[str, object] | None = None) -> World:
    from tdlab.envs.readers.maps import read_map
    from tdlab.envs.readers.world_files import located, read_world_file

    toml = is_world_file(text, path)
    try:
        description = read_world_file(text) if toml else read_map(text)
        if description.name == Grid(map="").name:
            description = structs.replace(description, name=path.stem)
        Option("gamma", 1.0, "", 0, 1).read(description.gamma)
        world = build(description)
    except InputError as error:
        raise located(text, error) if toml else error from None
    if options:
        world = build(with_options(description, options))
    world.source, world.options = str(path), dict(options or {})
    if isinstance(grid := world.description, Grid):
        _, rows, columns = world.layout.cells.shape
        pay = "on entry" if grid.pay == "entry" else "on an exit move"
        goal = f"G pays {grid.goal:g}, " * ("G" in grid.map)
        world.note = (
            f"Read a {rows}×{columns} map: slip {grid.slip:.3g}, "
            f"each step pays {grid.step:g}, {goal}ends pay {pay}."
        )
    return world
