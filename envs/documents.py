"""Converting between TOML text and typed records, such as world descriptions."""

import re
import tomllib
from typing import Any

import msgspec
lazy import tomli_w

from tdlab.envs.description import Description, Grid, LongWalk, Table, Unmodelled
from tdlab.errors import InputError

MAX_TOML = 2_000_000  # The parser reads about this many characters in a second.
# A dotted key of more than 20 parts, which the parser would take quadratic time over.
DEEPLY_DOTTED_KEY = re.compile(r"(?m)^[ \t\[]*(?:[\w\"-]+\.){20}")
TOO_DEEP_MESSAGE = "It is not valid TOML: it is nested too deeply."


class InvalidTomlError(InputError):
    """The text cannot be parsed as TOML."""


def check_toml_size(text: str) -> None:
    """Raise InputError if the text is too long to parse as TOML in a reasonable time."""
    if len(text) > MAX_TOML:
        raise InputError(f"It has {len(text):,} characters; the limit for TOML is {MAX_TOML:,}.")


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML text. Raise InputError if it is invalid, too long or nested too deeply."""
    check_toml_size(text)
    if DEEPLY_DOTTED_KEY.search(text):
        raise InvalidTomlError(TOO_DEEP_MESSAGE)
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise InvalidTomlError(TOO_DEEP_MESSAGE) from error
    except ValueError as error:
        raise InvalidTomlError(f"It is not valid TOML: {error}.") from error


def shaped[Target](data: object, target_type: type[Target]) -> Target:
    """Convert parsed data to `target_type`, or raise InputError that names the key that does not fit."""
    try:
        return msgspec.convert(data, target_type)
    except msgspec.ValidationError as error:
        # msgspec speaks of an "Object" and of paths such as `$.map`, which mean nothing to a file's author.
        message = f"{error}.".replace("`$.", "`")
        message = message.replace("Object missing", "It lacks the").replace("Object ", "It ")
        raise InputError(message) from error


def description_of(data: dict[str, Any]) -> Description:
    """Convert parsed TOML to a world's description, whose kind is recognised by a key that only it has."""
    if "map" in data:
        return shaped(data, Grid)
    if "reach" in data:
        return shaped(data, LongWalk)
    if "actions" in data:
        return shaped(data, Unmodelled)
    return shaped(data, Table)


def toml_of(data: object) -> str:
    """Return a record, or a dict of records, as TOML text."""
    return tomli_w.dumps(msgspec.to_builtins(data), multiline_strings=True)
