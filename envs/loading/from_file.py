"""Building a world from the text of a file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from tdlab.envs.description import DEFAULT_NAME, Description, Grid, Table
from tdlab.envs.loading.building import build, with_options
from tdlab.envs.loading.notes import grid_note, table_note
from tdlab.envs.table import with_ends
from tdlab.envs.world import World
from tdlab.errors import InputError, expect
from tdlab.options import check_range
lazy from tdlab.envs.readers.forms import DescribedWorld, read_world_or_episodes
lazy from tdlab.envs.readers.readings import Hints
lazy from tdlab.envs.readers.world_files import is_world_file, with_line_number
lazy from tdlab.envs.readers.written import Written


def hints_of(options: Mapping[str, object] | None, legend: object, columns: object) -> Hints:
    """Check and collect the arguments that say how to read a file.

    The command line gives `legend` and `columns` as text. From Python they may be a dict and a list.
    """
    if isinstance(legend, Mapping):
        legend = " ".join(f"{str(symbol).strip() or 'space'}={meaning}" for symbol, meaning in legend.items())
    if isinstance(columns, list | tuple):
        columns = ",".join(map(str, columns))
    expect("legend", legend, str | None, "text such as '0=floor 1=wall', or a dict")
    expect("columns", columns, str | None, "text such as 'state,action,reward', or a list")
    return Hints(columns=str(columns or ""), legend=str(legend or ""), options=options or {})


def read_file(text: str, path: Path, hints: Hints) -> World | Written:
    """Return the world that a file's text describes, or the episodes if that is what it holds."""
    is_toml = path.suffix.lower() == ".toml" or is_world_file(text)
    try:
        contents = read_world_or_episodes(text, hints, is_toml)
        if not isinstance(contents, DescribedWorld):
            return contents
        description = contents.description
        if description.name == DEFAULT_NAME:
            description = structs.replace(description, name=path.stem)
        check_range("gamma", description.gamma, low=0, high=1)
        if is_toml:
            # Build it once without the options, so that only the file's mistakes get a line number.
            build(description)
    except InputError as error:
        if is_toml:
            raise with_line_number(text, error) from None
        raise

    world = _build_with_note(description, contents.form, hints.options)
    world.source = str(path)
    world.hints = replace(hints, options={}).words
    world.options = dict(hints.options)
    return world


def _build_with_note(description: Description, input_format: str, options: Mapping[str, object]) -> World:
    """Build a file's world, and set its `note` to say how the file was interpreted.

    `input_format` is a phrase for the kind of file. It is empty for a TOML world file, whose table gets a
    note only if something had to be inferred: its terminal states or its start.
    """
    if isinstance(description, Table):
        table = with_ends(description)
        ends_were_inferred = table is not description
        if not input_format and (ends_were_inferred or not table.start):
            input_format = "a world file"
        description = table

    description = with_options(description, options)
    world = build(description)
    if isinstance(description, Grid):
        world.note = grid_note(world, description)
    elif isinstance(description, Table) and input_format:
        world.note = table_note(world, description, input_format)
    return world
