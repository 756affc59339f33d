"""A world file: one TOML form for a map with its options, or a table of named states."""

import re
from dataclasses import replace
from typing import Any, TypedDict

from msgspec import structs

from tdlab.envs.description import Description, Grid, Table
from tdlab.envs.documents import MAX_TOML, parse_toml, shaped
from tdlab.envs.readers.legends import SPACE
from tdlab.envs.readers.maps import Map
from tdlab.envs.readers.readings import AmbiguousError, Hints, choose
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.options import number

OWN_POLICY, OWN_BEHAVIOUR = "own", "own-behaviour"


class _HasRewards(TypedDict):
    rewards: dict[str, float]


class _HasPolicies(TypedDict, total=False):
    policies: dict[str, Any]


class _HasLegend(TypedDict):
    legend: str | dict[str, str | float]


class _HasTransitions(TypedDict):
    transitions: list[dict[str, Any]]


def is_world_file(text: str) -> bool:
    return bool(re.search(r"(?im)^(\[\[transitions\]\]|transitions *= *\[\s*(#.*\s*)*\{)", text[:MAX_TOML]))


def read_world_file(text: str, hints: Hints) -> Description:
    data = _lowered(parse_toml(re.sub(r"[−–](?=[\d.])", "-", text)))
    if "behavior" in data:
        data["behaviour"] = data.pop("behavior")
    if ("map" in data) == ("transitions" in data):
        raise InputError("A world file needs either a map or a list of transitions.")
    for key in ("gamma", "step", "slip", "goal", "bump", "fall", "init"):
        _numeric(data, key)
    if "map" not in data:
        if hints.legend:
            raise InputError("--legend is for a map, and this world is a list of transitions.")
        return _table(data)
    drawn = data["map"]
    if isinstance(drawn, list):
        drawn = "\n".join(drawn) if all(isinstance(row, str) for row in drawn) else repr(drawn)
    data |= {"pay": data["pay"].lower()} if isinstance(data.get("pay"), str) else {}
    opening = re.search(r"(?im)^[ \t]*map\s*=\s*(\"\"\"\n|'''\n|\[\n)?", text)
    own = shaped({"legend": data.pop("legend", "")}, _HasLegend)["legend"]
    own = own if isinstance(own, str) else " ".join(f"{k.strip() or SPACE}={v}" for k, v in own.items())
    first_line = text.count("\n", 0, opening.end()) + 1 if opening else 1
    found = Map(str(drawn), replace(hints, legend=hints.legend or own), first_line)
    grid = choose(*found.readings(deliberate=True))
    policy = {"policy": "arrows"} if "arrows" in data else {}
    return shaped({"slip": grid.slip, "gamma": grid.gamma} | policy | data | {"map": grid.map}, Grid)


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}


def _chances(value: Any) -> Any:
    """A number may be written in quotes, for the sake of `"1/3"`; so may each in a table."""
    if isinstance(value, dict):
        return {key: _chances(each) for key, each in value.items()}
    return value if not isinstance(value, str) or number(value) is None else number(value)


def _numeric(table: dict[str, Any], key: str) -> None:
    if key in table:
        table[key] = _chances(table[key])


def _named(value: Any) -> Any:
    """A state or an action may be written as a bare number."""
    return str(value) if type(value) is int else value


def _table(data: dict[str, Any]) -> Table:
    rows = [_lowered(row) for row in shaped(data, _HasTransitions)["transitions"]]
    for row in rows:
        row |= {key: _named(row[key]) for key in ("from", "action", "to") if key in row}
        for key in ("p", "reward", "noise"):
            _numeric(row, key)
    # A name that nothing leaves would end the episode, so one that is a slip of case or spacing is put right.
    spellings = {
        row["from"].strip().casefold(): row["from"] for row in rows if isinstance(row.get("from"), str)
    }
    left = {row["from"] for row in rows if isinstance(row.get("from"), str)}

    def state(name: Any) -> Any:
        name = _named(name)
        return (
            spellings.get(name.strip().casefold(), name)
            if isinstance(name, str) and name not in left
            else name
        )

    def by_state(given: Any) -> Any:
        if isinstance(given, dict):
            return {state(name): _chances(value) for name, value in given.items()}
        return [*map(state, given)] if isinstance(given, list) else state(given)

    for row in (row for row in rows if "to" in row):
        row["to"] = state(row["to"])
    for key, own in (("policy", OWN_POLICY), ("behaviour", OWN_BEHAVIOUR)):
        if isinstance(data.get(key), dict):
            choices = {
                state(name): _chances(a) if isinstance(a, dict) else _named(a)
                for name, a in data[key].items()
            }
            data["policies"], data[key] = shaped(data, _HasPolicies).get("policies", {}) | {own: choices}, own
    data |= {key: by_state(data[key]) for key in data.keys() & {"start", "states", "rewards"}}
    leaving = shaped({"rewards": data.pop("rewards", {})}, _HasRewards)["rewards"]
    table = shaped(data | {"transitions": rows}, Table)
    origins = dict.fromkeys(outcome.origin for outcome in table.transitions)
    for name in (name for name in leaving if name not in origins and leaving[name]):
        raise unknown(
            "state in rewards:",
            name,
            origins,
            f"Rewards are paid on leaving, and nothing leaves {quote(name)}.",
        )
    paid = (structs.replace(o, reward=o.reward + leaving.get(o.origin, 0.0)) for o in table.transitions)
    return structs.replace(table, transitions=tuple(paid))


def located(text: str, error: InputError) -> InputError:
    """The same complaint with the line that it is about, where that can be told."""
    message = str(error)
    if isinstance(error, AmbiguousError) or re.match(r"Lines? \d|It is not valid TOML", message):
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
