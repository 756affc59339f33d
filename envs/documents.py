"""World descriptions in and out of TOML."""

import re
import tomllib
from typing import Any

import msgspec

from tdlab.envs.description import Description, Grid, LongWalk, Table, Unmodelled
from tdlab.errors import InputError

MAX_TOML = 2_000_000  # characters; the parser reads about this much in a second


def check_toml_size(text: str) -> None:
    if len(text) > MAX_TOML:
        raise InputError(f"It has {len(text):,} characters; the limit for TOML is {MAX_TOML:,}.")


def parse_toml(text: str) -> dict[str, Any]:
    check_toml_size(text)
    if re.search(r"(?m)^[ \t\[]*(?:[\w\"-]+\.){20}", text):  # the parser takes quadratic time over these
        raise InputError("It is not valid TOML: it is nested too deeply.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"It is not valid TOML: {cause}.") from error


def shaped[Shape](data: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{error}.".replace("`$.", "`").replace("Object ", "It ").replace("It missing", "It lacks the")
        ) from error


def description_of(data: dict[str, Any]) -> Description:
    if "map" in data:
        return shaped(data, Grid)
    if "reach" in data:
        return shaped(data, LongWalk)
    return shaped(data, Unmodelled) if "actions" in data else shaped(data, Table)


def toml_of(data: object) -> str:
    import tomli_w

    return tomli_w.dumps(msgspec.to_builtins(data), multiline_strings=True)
