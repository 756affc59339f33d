"""A world file: one TOML form for a map with its options, or a table of named states."""

import re
from typing import Any, TypedDict

from msgspec import structs

from tdlab.envs.description import Description, Grid, Table
from tdlab.envs.documents import parse_toml, shaped
from tdlab.envs.readers.maps import read_map
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.options import number

OWN_POLICY = "own"


class _HasTransitions(TypedDict):
    transitions: list[dict[str, Any]]


def read_world_file(text: str) -> Description:
    data = _lowered(parse_toml(re.sub(r"[−–](?=[\d.])", "-", text)))
    if ("map" in data) == ("transitions" in data):
        raise InputError("A world file needs either a map or a list of transitions.")
    for key in ("gamma", "step", "slip", "goal", "bump", "fall", "init"):
        _numeric(data, key)
    if "map" not in data:
        return _table(data)
    drawn = "\n".join(map(str, data["map"])) if isinstance(data["map"], list) else str(data["map"])
    opening = re.search(r"(?im)^[ \t]*map\s*=\s*(\"\"\"\n|'''\n|\[\n)?", text)
    grid = read_map(drawn, text.count("\n", 0, opening.end()) + 1 if opening else 1)
    policy = {"policy": "arrows"} if "arrows" in data else {}
    return shaped({"slip": grid.slip, "gamma": grid.gamma} | policy | data | {"map": grid.map}, Grid)


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}


def _numeric(table: dict[str, Any], key: str) -> None:
    """A number may be written in quotes, for the sake of `"1/3"`."""
    if isinstance(table.get(key), str) and (value := number(table[key])) is not None:
        table[key] = value


def _named(value: Any) -> Any:
    """A state or an action may be written as a bare number."""
    return str(value) if type(value) is int else value


def _table(data: dict[str, Any]) -> Table:
    rows = [_lowered(row) for row in shaped(data, _HasTransitions)["transitions"]]
    for row in rows:
        row |= {key: _named(row[key]) for key in ("from", "action", "to") if key in row}
        for key in ("p", "reward", "noise"):
            _numeric(row, key)
    if isinstance(data.get("policy"), dict):
        data["policies"], data["policy"] = {OWN_POLICY: data["policy"]}, OWN_POLICY
    for key in data.keys() & {"start", "states"}:
        data[key] = [*map(_named, data[key])] if isinstance(data[key], list) else _named(data[key])
    leaving = shaped(data.pop("rewards", {}), dict[str, float])
    table = shaped(data | {"transitions": rows}, Table)
    origins = dict.fromkeys(outcome.origin for outcome in table.transitions)
    for state in (state for state in leaving if state not in origins and leaving[state]):
        raise unknown(
            "state in rewards:",
            state,
            origins,
            f"Rewards are paid on leaving, and nothing leaves {quote(state)}.",
        )
    paid = (structs.replace(o, reward=o.reward + leaving.get(o.origin, 0.0)) for o in table.transitions)
    return structs.replace(table, transitions=tuple(paid))


def located(text: str, error: InputError) -> InputError:
    """The same complaint with the line that it is about, where that can be told."""
    message = str(error)
    if re.match(r"Lines? \d|It is not valid TOML", message):
        return error
    row = re.search(r"transitions\[(\d+)\]", message)
    index = getattr(error, "index", int(row[1]) if row else None)
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    if index is not None:
        places = list(re.finditer(r"(?i)\bfrom\"?\s*=", text))[index : index + 1]
    else:
        words = [
            word for word in re.findall(r"\w+", message) if word not in ("map", "to", "from", "state", "name")
        ]
        places = [found for word in words if (found := re.search(rf"(?im)^[ \t]*\[?{word}\s*[=\]]", text))]
    return at_line(text.count("\n", 0, places[0].start()) + 1, message) if places else error
