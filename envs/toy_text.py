"""Reading a Gymnasium environment's transition table, with the toy-text maps and action names."""

import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from tdlab.envs.description import Outcome, Page, Picture, Table
from tdlab.envs.grid import text_of
from tdlab.envs.world import check_size
from tdlab.errors import InputError, quote

ACTION_NAMES = {
    FrozenLakeEnv: ("left", "down", "right", "up"),
    CliffWalkingEnv: ("up", "right", "down", "left"),
    TaxiEnv: ("down", "up", "right", "left", "pickup", "dropoff"),
}
TAXI_STOPS = "RGYB"


def make(name: str, options: Mapping[str, object]) -> gym.Env[Any, Any]:
    """The environment with no time limit: every estimate aims at the true value."""
    arguments: dict[str, Any] = dict(options)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return gym.make(name, max_episode_steps=-1, disable_env_checker=True, **arguments)
    except Exception as error:  # the environment is somebody else's code
        cause = str(error).split(" was raised from the environment creator")[0]
        raise InputError(f"Gymnasium could not make {quote(name)}: {cause}") from error


def action_names(env: gym.Env[Any, Any], count: int) -> tuple[str, ...]:
    known = (names for kind, names in ACTION_NAMES.items() if isinstance(env.unwrapped, kind))
    return next(known, tuple(str(action) for action in range(count)))


def describe(env: gym.Env[Any, Any], name: str) -> Table:
    """The environment's table `P`, without the rows of states that an episode is never in."""
    inner: Any = env.unwrapped
    check_size(len(inner.P))
    start = {int(state): float(p) for state, p in enumerate(inner.initial_state_distrib) if p > 0}
    if not start:
        raise InputError(f"{name} has no state to start in: a map needs an S.")
    rows = {state: inner.P[state] for state in range(len(inner.P))}
    actions = action_names(env, len(rows[0]))

    live, waiting = set(start), list(start)
    while waiting:
        choices = rows[waiting.pop()]
        onward = {int(to) for a in range(len(actions)) for p, to, _, ends in choices[a] if p > 0 and not ends}
        waiting += onward - live
        live |= onward
    if isinstance(inner, FrozenLakeEnv):  # ice that holes cut off still has a value
        live |= {state for state, cell in enumerate(_letters(inner)) if cell not in "GH"}

    transitions = [
        Outcome(
            origin=str(state), action=action, to=str(to), p=float(p), reward=float(reward), ends=bool(ends)
        )
        for state in sorted(live)
        for index, action in enumerate(actions)
        for p, to, reward, ends in rows[state][index]
        if p > 0
    ]
    return Table(
        name=name,
        gamma=1.0 if isinstance(inner, CliffWalkingEnv) else 0.99,
        states=tuple(map(str, rows)),
        start={str(state): p for state, p in start.items()},
        transitions=tuple(transitions),
        picture=picture(inner),
    )


def picture(inner: object) -> Picture | None:
    if isinstance(inner, FrozenLakeEnv):
        marks = {str(state): cell for state, cell in enumerate(_letters(inner)) if cell in "SGH"}
        return Picture(
            pages=(_page(np.arange(inner.nrow * inner.ncol).reshape(inner.nrow, -1)),), marks=marks
        )
    if isinstance(inner, CliffWalkingEnv):
        marks = {"36": "S", "47": "G"} | {str(state): "C" for state in range(37, 47)}
        return Picture(pages=(_page(np.arange(48).reshape(4, 12)),), marks=marks)
    return _taxi_picture(inner) if isinstance(inner, TaxiEnv) else None


def _letters(lake: FrozenLakeEnv) -> str:
    return np.asarray(lake.desc).tobytes().decode()


def _taxi_picture(taxi: TaxiEnv) -> Picture:
    """A page for each passenger and destination."""
    states = np.arange(500).reshape(5, 5, 5, 4)  # row, column, passenger, destination
    pages = []
    marks: dict[str, str] = {}
    for passenger in range(5):
        for destination in range(4):
            here = states[:, :, passenger, destination]
            where = f"at {TAXI_STOPS[passenger]}" if passenger < 4 else "aboard"
            pages.append(_page(here, f"passenger {where}, going to {TAXI_STOPS[destination]}"))
            marks |= {str(here[place]): stop for place, stop in zip(taxi.locs, TAXI_STOPS, strict=True)}
    fences = ["".join("|" if mark == b"|" else "." for mark in row[2:-1:2]) for row in taxi.desc[1:-1]]
    return Picture(pages=tuple(pages), marks=marks, fences=" ".join(fences))


def _page(states: Any, title: str = "") -> Page:
    return Page(rows=text_of(states.astype(str).tolist()), title=title)
