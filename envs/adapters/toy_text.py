"""Reading a Gymnasium environment's transition table, with the toy-text maps and action names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from tdlab.envs.description import Outcome, Page, Picture, Table
from tdlab.envs.grid import text_of
from tdlab.envs.world import check_size
from tdlab.errors import InputError, quote

ACTION_NAMES = {
    FrozenLakeEnv: ("left", "down", "right", "up"),
    CliffWalkingEnv: ("up", "right", "down", "left"),
    BlackjackEnv: ("stick", "hit"),
    TaxiEnv: ("down", "up", "right", "left", "pickup", "dropoff"),
}
TAXI_STOPS = "RGYB"


def is_stock(inner: Any) -> bool:
    """Whether it is stepped by Gymnasium's own code, which does just what `P` says."""
    methods = type(inner).step, type(inner).reset
    return all(method.__module__.startswith("gymnasium.envs.toy_text") for method in methods)


def action_names(env: gym.Env[Any, Any]) -> tuple[str, ...]:
    """The toy-text names, unless a wrapper or a subclass may have renumbered them. The rest are numbers."""
    space: Any = env.action_space
    names = next((names for kind, names in ACTION_NAMES.items() if isinstance(env.unwrapped, kind)), ())
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.ActionWrapper) or env.env.action_space != space:
            names = ()
        env = env.env
    names = names if len(names) <= space.n else ()
    return (*names, *map(str, range(len(names), space.n)))


def describe(
    env: gym.Env[Any, Any], name: str, starts: Iterable[float], masks: Mapping[str, Sequence[bool]] = {}
) -> Table:
    """The environment's table `P`, without masked actions, or the rows of states that are never reached."""
    inner: Any = env.unwrapped
    check_size(len(inner.P))
    if isinstance(inner, FrozenLakeEnv) and (strange := set(_letters(inner)) - set("SFHG")):
        raise InputError(f"A lake is made of S, F, H and G, and {quote(min(strange))} is none of them.")
    start = {int(state): float(p) for state, p in enumerate(starts) if p > 0}
    if not start:
        raise InputError(f"{name} has no state to start in: a map needs an S.")
    rows = {state: inner.P[state] for state in range(len(inner.P))}
    actions = action_names(inner)

    def open_in(state: int) -> list[int]:
        return [action for action, is_open in enumerate(masks.get(str(state), actions)) if is_open]

    live, waiting = set(start), list(start)
    while waiting:
        state = waiting.pop()
        onward = {int(to) for a in open_in(state) for p, to, _, ends in rows[state][a] if p > 0 and not ends}
        waiting += onward - live
        live |= onward
    if isinstance(inner, FrozenLakeEnv):  # ice that holes cut off still has a value
        live |= {state for state, cell in enumerate(_letters(inner)) if cell not in "GH"}

    transitions = [
        Outcome(
            origin=str(state),
            action=actions[action],
            to=str(to),
            p=float(p),
            reward=float(reward),
            ends=bool(ends),
        )
        for state in sorted(live)
        for action in open_in(state)
        for p, to, reward, ends in rows[state][action]
        if p > 0
    ]
    return Table(
        name=name,
        gamma=_usual_gamma(inner),
        states=tuple(map(str, rows)),
        start={str(state): p for state, p in start.items()},
        transitions=tuple(transitions),
        picture=picture(inner),
    )


def _usual_gamma(inner: object) -> float:
    return 1.0 if isinstance(inner, CliffWalkingEnv) else 0.99


def known_of(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """What is known of a toy-text environment that is stepped live, as fields of an Unmodelled."""
    inner: Any = env.unwrapped
    if env.observation_space != inner.observation_space or not isinstance(inner, tuple(ACTION_NAMES)):
        return {}
    if isinstance(inner, BlackjackEnv):
        return _blackjack()
    if not is_stock(inner):  # its own step may go where the table does not
        return {"picture": picture(inner), "gamma": _usual_gamma(inner)}
    table = describe(env, "", env.get_wrapper_attr("initial_state_distrib"))
    live = dict.fromkeys(outcome.origin for outcome in table.transitions)
    ends = tuple(state for state in table.states if state not in live)
    return {"states": tuple(live), "ends": ends, "picture": table.picture, "gamma": table.gamma}


def _blackjack() -> dict[str, Any]:
    """Player's sum by dealer's card, as in Sutton and Barto's figure 5.1."""
    # Pages are of one size: with a usable ace, without, and the low sums at which hitting cannot bust.
    pages = [
        [
            [f"({total},{card},{ace})" if total > 3 else "-" for card in range(1, 11)]
            for total in range(top, top - 10, -1)
        ]
        for top, ace in ((21, 0), (21, 1), (11, 0))
    ]
    states = tuple(name for page in pages for row in page for name in row if name != "-")
    titles = ("sum by dealer, no ace", "sum by dealer, usable ace", "sum by dealer, under 12")
    return {
        "states": states,
        "gamma": 1.0,
        "methods": ("mc:alpha=1/n", "td0:alpha=0.05"),
        "policy": "stick-on-20",
        "policies": {
            "stick-on-20": {name: "stick" if name.startswith(("(20", "(21")) else "hit" for name in states}
        },
        "picture": Picture(
            pages=tuple(
                Page(
                    rows=text_of(page),
                    title=title,
                    row_labels=tuple(row[0][1:].partition(",")[0] for row in page),
                )
                for page, title in zip(pages, titles, strict=True)
            ),
            column_labels=tuple("A23456789T"),
        ),
    }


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
