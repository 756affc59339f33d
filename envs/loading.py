"""How a name becomes a World: a built-in one, a file, or a Gymnasium id."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from tdlab.envs.catalogue import ALIAS, PAY, SLIP, STEP, WORLDS
from tdlab.envs.description import Description, Grid, LongWalk, Table
from tdlab.envs.grid import build_grid, cells_of, text_of
from tdlab.envs.long_walk import build_long_walk
from tdlab.envs.readers.readings import Hints
from tdlab.envs.table import build_table, with_ends
from tdlab.envs.unmodelled import build_unmodelled
from tdlab.envs.world import World
from tdlab.errors import InputError, expect, unknown
from tdlab.files import read_text, reading
from tdlab.options import Option, read_options
from tdlab.words import plural

if TYPE_CHECKING:
    from tdlab.envs.readers.written import Written

GOAL = replace(STEP, name="goal", default=1.0, meaning="what G pays")
BUMP = replace(STEP, name="bump", meaning="extra reward for moving into a wall")
MAP_OPTIONS = (STEP, SLIP, PAY, GOAL, BUMP)


def build(description: Description) -> World:
    if isinstance(description, Grid):
        return build_grid(description)
    if isinstance(description, LongWalk):
        return build_long_walk(description)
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


def load_world(
    name: object, options: Mapping[str, object] | None = None, *, legend: str = "", columns: str = ""
) -> World:
    """From a built-in name, a file, a Gymnasium id or environment, a table `P`, or arrays `(P, R)`."""
    check_options(options)
    hints = hints_of(options, legend, columns)
    if isinstance(name, Path) or (isinstance(name, str) and is_file_name(name)):
        with reading(path := Path(name)):
            found = read_file(read_text(path), path, hints)
            if not isinstance(found, World):
                raise InputError("It holds episodes, and not a world.")
            return found
    if legend or columns:
        raise InputError(
            f"--{'legend' if legend else 'columns'} says how to read a file, and none is named for it."
        )
    if not isinstance(name, str):
        from tdlab.envs.objects import describe_object

        return _finished(*describe_object(name), options or {})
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
        from tdlab.envs.adapters.from_gymnasium import describe  # Gymnasium takes a tenth of a second to load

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


def hints_of(options: Mapping[str, object] | None, legend: object, columns: object) -> Hints:
    """From Python, a legend may be a dict, and the columns a list."""
    if isinstance(legend, Mapping):
        legend = " ".join(f"{str(symbol).strip() or 'space'}={meaning}" for symbol, meaning in legend.items())
    if isinstance(columns, list | tuple):
        columns = ",".join(map(str, columns))
    expect("legend", legend, str | None, "text such as '0=floor 1=wall', or a dict")
    expect("columns", columns, str | None, "text such as 'state,action,reward', or a list")
    return Hints(str(columns or ""), str(legend or ""), options or {})


def read_file(text: str, path: Path, hints: Hints) -> World | Written:
    from tdlab.envs.readers.forms import Described, read_any
    from tdlab.envs.readers.world_files import is_world_file, located

    toml = path.suffix.lower() == ".toml" or is_world_file(text)
    try:
        if not isinstance(found := read_any(text, hints, toml), Described):
            return found
        description = found.description
        if description.name == Grid(map="").name:
            description = structs.replace(description, name=path.stem)
        Option("gamma", 1.0, "", 0, 1).read(description.gamma)
        if toml:
            build(description)  # so that a fault in the file is told by its line, and one in --set is not
    except InputError as error:
        raise located(text, error) if toml else error from None
    form = found.form
    if isinstance(written := description, Table):
        description = with_ends(written)
        form = form or ("a world file" if description is not written or not written.start else "")
    world = _finished(description, form, None, hints.options)
    world.source, world.hints = str(path), replace(hints, options={}).words
    world.options = dict(hints.options)
    if isinstance(grid := world.description, Grid):
        _, rows, columns = world.layout.cells.shape
        pay = "on entry" if grid.pay == "entry" else "on an exit move"
        goal = f"G pays {grid.goal:g}, " if "G" in grid.map else ""
        starts = np.count_nonzero(world.start)
        many = f" with {starts:,} starts" if starts > 1 else ""
        world.note = (
            f"Read a {rows}×{columns} map{many}: slip {grid.slip:.3g}, "
            f"each step pays {grid.step:g}, {goal}ends pay {pay}. {_own_gamma(world)}"
        )
    return world


def _finished(
    description: Description, form: str, max_steps: int | None, options: Mapping[str, object]
) -> World:
    """A world that somebody brought, with a line that says what it was taken for."""
    world = build(with_options(description, options))
    world.max_steps, world.note = max_steps, form
    if form and isinstance(table := world.description, Table):
        live = int(world.nonterminal.sum())
        counts = f"{plural(live, 'state')}, {plural(len(world.states) - live, 'end')}"
        world.note = f"Read {form}: {counts}, {plural(len(world.actions), 'action')}."
        world.note += "" if table.start else " Any state may start."
        world.note += f" {_own_gamma(world)}"
    return world


def _own_gamma(world: World) -> str:
    """So that one in the file that was not found is noticed."""
    return f"γ is {world.description.gamma:g} unless --gamma sets it."
