"""Any discrete Gymnasium environment as a world: by its table where that can be trusted, else live."""

import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from itertools import product
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.toy_text import TaxiEnv
from msgspec import structs

from tdlab.envs.adapters import toy_text
from tdlab.envs.adapters.environment import WorldEnv
from tdlab.envs.adapters.live import MASK_OPTION, Live, literal
from tdlab.envs.adapters.observations import axes_of, count_of, picture_of, spelt
from tdlab.envs.adapters.trials import TRIAL_STARTS, TRIAL_STEPS, disagreement, try_out
from tdlab.envs.description import Outcome, Table, Unmodelled
from tdlab.envs.world import check_size
from tdlab.errors import InputError, quote

SHORT_TRIAL = 200  # steps
COPIES_COMPARED = 7  # several, because two random layouts of a small world are often the same
PASSIVE = (
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.TimeLimit,
    wrappers.RecordEpisodeStatistics,
)


class Described(NamedTuple):
    description: Table | Unmodelled
    note: str = ""
    max_steps: int | None = None  # a time limit that was asked for, and that a table does not hold


class UntrustedError(Exception):
    """Why an environment's table is not used."""


def describe(name: str, arguments: Mapping[str, str]) -> Described:
    wanted = literal(arguments.get(MASK_OPTION, "true"))
    if not isinstance(wanted, bool):
        raise InputError(f"{MASK_OPTION} must be true or false, not {quote(wanted)}.")
    live = Live(name, arguments, global_chance=False, masked=wanted)
    if isinstance(live.env.unwrapped, TaxiEnv) and MASK_OPTION not in arguments:
        live.masked = False  # its mask is only a hint: the fine for a wrong pickup is part of the task
    axes = axes_of(live.space, name)
    check_size(count_of(axes), 0, live.actions)
    with redirect_stdout(io.StringIO()):  # what it prints in trials would bury what it prints in use
        try:
            table = _trusted_table(live, arguments)
        except UntrustedError as reason:
            note = f"{name} {reason}, so it is stepped live and shows no truth."
            return Described(_unmodelled(live, arguments, axes), note)
    limit = live.env.spec.max_episode_steps if live.env.spec and "max_episode_steps" in arguments else None
    return Described(table, max_steps=limit if literal(arguments.get("max_episode_steps", "")) else None)


def _repeats_itself(live: Live) -> bool:
    return try_out(live, SHORT_TRIAL) == try_out(live, SHORT_TRIAL)


def _make_repeatable(live: Live) -> None:
    if not _repeats_itself(live):
        live.global_chance = True  # it may draw from `random` or `np.random`, and not from its own generator
        if not _repeats_itself(live):
            raise InputError(
                f"{live.name} does not repeat itself from one seed. "
                "Call super().reset(seed=seed), and draw from self.np_random."
            )


def _check_copies_agree(live: Live, arguments: Mapping[str, str], observe: Callable[[Live], object]) -> None:
    """Refuse an environment whose layout cannot be seeded, or is drawn at its first reset and then kept."""

    def observe_new_copy(first_seed: int) -> object:
        copy = Live(live.name, arguments, live.global_chance, live.masked)
        copy.reset(first_seed)  # in use, a copy may begin with any episode
        return observe(copy)

    expected = observe_new_copy(0)  # `live` would not do, since the masks that it has seen steer its trials
    for first_seed in range(1, COPIES_COMPARED):
        if observe_new_copy(first_seed) != expected:
            raise InputError(
                f"{live.name} is a different world each time it is made, so its results could not be "
                "compared or repeated. Draw its layout in __init__, from self.np_random or a fixed seed."
            )


def _transitions_of(live: Live) -> tuple[Outcome, ...]:
    """Return the part of the table `P` that can be reached from the start of one episode."""
    start = int(live.reset(0))
    return toy_text.describe(live.env, live.name, [0.0] * start + [1.0]).transitions


def _unmodelled(live: Live, arguments: Mapping[str, str], axes: list[range]) -> Unmodelled:
    _make_repeatable(live)
    _check_copies_agree(live, arguments, lambda copy: try_out(copy, SHORT_TRIAL))
    states = tuple(map(spelt, product(*axes)))
    known: dict[str, Any] = {"states": states, "gamma": 0.99, "picture": picture_of(live.space, axes, states)}
    return Unmodelled(
        name=live.name,
        actions=toy_text.action_names(live.env),
        start=live.reset(0),
        environment=live.name,
        arguments=dict(arguments),
        global_chance=live.global_chance,
        masked=bool(live.masks),
        **known | toy_text.known_of(live.env),
    )


def _trusted_table(live: Live, arguments: Mapping[str, str]) -> Table:
    """`P` is not the truth under a wrapper that may change things, or where `step` does more than read it."""
    env: Any = live.env.unwrapped
    if not (hasattr(env, "P") and isinstance(live.space, spaces.Discrete) and live.space.start == 0):
        raise UntrustedError("has no table")
    wrapper = live.env
    while isinstance(wrapper, gym.Wrapper):
        if type(wrapper) not in PASSIVE:
            raise UntrustedError(
                f"is wrapped in {type(wrapper).__name__}, which its table P knows nothing of"
            )
        wrapper = wrapper.env
    if getattr(env, "fickle_passenger", False):
        raise UntrustedError("has a fickle passenger, which its table P leaves out")
    if type(env) is WorldEnv:
        return _with_what_p_omits(toy_text.describe(env, live.name, env.initial_state_distrib), env)
    if not toy_text.is_stock(env):
        table = _tried_table(live)
        _check_copies_agree(live, arguments, _transitions_of)
        return table
    masks = {str(s): env.action_mask(s) for s in env.P} if live.masked and isinstance(env, TaxiEnv) else {}
    return toy_text.describe(env, live.name, env.initial_state_distrib, masks)


def _tried_table(live: Live) -> Table:
    env: Any = live.env.unwrapped
    if isinstance(env, tuple(toy_text.ACTION_NAMES)):
        raise UntrustedError("has a step or reset of its own, which its table P knows nothing of")
    live.global_chance = not _repeats_itself(live)  # so that the verdict is always the same
    trials = try_out(live, TRIAL_STEPS, TRIAL_STARTS)
    try:
        start: Any = getattr(env, "initial_state_distrib", None)
        if len(trials.starts) == 1 and (start is None or start[int(min(trials.starts))] < 0.99):
            start = np.eye(1, env.observation_space.n, int(min(trials.starts)))[0]
        table = toy_text.describe(env, live.name, start, live.masks)
    except (LookupError, TypeError, ValueError) as error:
        raise UntrustedError("has no P and initial_state_distrib of the usual form") from error
    if where := disagreement(table, toy_text.action_names(env), trials):
        raise UntrustedError(f"has a table that disagrees with {where}")
    if live.masks and not {outcome.origin for outcome in table.transitions} <= live.masks.keys():
        raise UntrustedError("has an action mask that its table P leaves out")
    return table


def _with_what_p_omits(table: Table, env: WorldEnv) -> Table:
    """One of our own worlds may have noisy rewards, and states that look alike."""
    world = env.world
    noises = {(o.origin, o.action): iter(env.noises(int(o.origin), int(o.action))) for o in table.transitions}
    groups = (
        np.flatnonzero(world.alias == first).tolist() for first in np.unique(world.alias[list(world.groups)])
    )
    return structs.replace(
        table,
        transitions=tuple(
            structs.replace(o, noise=next(noises[o.origin, o.action])) for o in table.transitions
        ),
        alias=" ".join("+".join(map(str, group)) for group in groups),
    )
