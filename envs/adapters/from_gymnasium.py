"""Describing a discrete Gymnasium environment as a world: by its table if that is reliable, else live."""

import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.toy_text import TaxiEnv
from msgspec import structs

from tdlab.envs.adapters import toy_text
from tdlab.envs.adapters.environment import WorldEnv
from tdlab.envs.adapters.live import MASK_OPTION, Live
from tdlab.envs.adapters.making import parse_argument
from tdlab.envs.adapters.observations import (
    count_states,
    declared_shape,
    draw_states,
    find_axes,
    name_all_states,
)
from tdlab.envs.adapters.trials import Samples, explore, find_disagreement
from tdlab.envs.description import Outcome, Table, Unmodelled
from tdlab.envs.world import check_size
from tdlab.errors import InputError, quote
lazy from tdlab.envs.shape import with_shape

SHORT_TRIAL_STEPS = 200  # These are enough to see whether two runs are identical.
TABLE_TRIAL_STEPS = 20_000  # These and the resets test a table's probabilities.
TABLE_TRIAL_RESETS = 1000
COPIES_COMPARED = 7  # Several are needed, because two random layouts of a small world are often the same.
NEARLY_CERTAIN = 0.99
TIME_LIMIT_ARGUMENT = "max_episode_steps"
# These wrappers change no state, action or reward, so the table P still holds under them.
PASSIVE_WRAPPERS = (
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.TimeLimit,
    wrappers.RecordEpisodeStatistics,
)


class ImportedEnvironment(NamedTuple):
    description: Table | Unmodelled
    note: str = ""  # A message that tells the user why the environment's table is not used.
    max_steps: int | None = None  # A time limit that the user asked for, which a table cannot express.


class UnreliableTableError(Exception):
    """An environment's table cannot be used. The message is a phrase to follow the environment's name."""


def describe_environment(name: str, arguments: Mapping[str, str]) -> ImportedEnvironment:
    """Make the environment, with `arguments` as `--set` gives them, and describe it as a world.

    The description is a `Table` if the environment has a reliable `P`. Otherwise it is `Unmodelled`.
    """
    use_masks = parse_argument(arguments.get(MASK_OPTION, "true"))
    if not isinstance(use_masks, bool):
        raise InputError(f"{MASK_OPTION} must be true or false, not {quote(use_masks)}.")
    live = Live(name, arguments, global_chance=False, masked=use_masks)
    if isinstance(live.env.unwrapped, TaxiEnv) and MASK_OPTION not in arguments:
        live.masked = False  # Taxi's mask is only a hint: the penalty for a wrong pickup is part of the task.
    axes = find_axes(live.state_space, name)
    check_size(count_states(axes), actions=live.action_count)

    # What the environment prints during the trials would bury what it prints in use.
    with redirect_stdout(io.StringIO()):
        try:
            table = _read_reliable_table(live, arguments)
        except UnreliableTableError as reason:
            note = f"{name} {reason}, so it is stepped live and shows no truth."
            description = _describe_without_model(live, arguments, axes)
            return ImportedEnvironment(_with_declared_shape(description, live), note)
    time_limit = _requested_time_limit(live, arguments)
    return ImportedEnvironment(_with_declared_shape(table, live), max_steps=time_limit)


def _with_declared_shape(description: Table | Unmodelled, live: Live) -> Table | Unmodelled:
    """Give a description that has no picture a map, if the environment says that its states form a grid."""
    if description.picture:
        return description
    shape = declared_shape(live.env, len(description.states))
    return with_shape(description, *shape) if shape else description


def _requested_time_limit(live: Live, arguments: Mapping[str, str]) -> int | None:
    """Return the environment's limit on an episode's steps, but only if the user's arguments set it."""
    is_requested = parse_argument(arguments.get(TIME_LIMIT_ARGUMENT, ""))
    if is_requested and live.env.spec:
        return live.env.spec.max_episode_steps
    return None


def _describe_without_model(live: Live, arguments: Mapping[str, str], axes: list[range]) -> Unmodelled:
    """Describe the states and actions of an environment that will be stepped live.

    `axes` has the range of each number in an observation. Raise InputError if runs could not be repeated.
    """
    _make_repeatable(live)
    _check_copies_agree(live, arguments, _run_short_trial)
    states = name_all_states(axes)
    start = live.reset(0)
    description = Unmodelled(
        name=live.name,
        gamma=toy_text.DEFAULT_GAMMA,
        states=states,
        actions=toy_text.action_names(live.env),
        start=start,
        picture=draw_states(live.state_space, axes, states),
        environment=live.name,
        arguments=dict(arguments),
        global_chance=live.global_chance,
        masked=bool(live.masks),
    )
    return toy_text.add_details(description, live.env)


def _run_short_trial(live: Live) -> Samples:
    """Step the environment a little, from fixed seeds, and return counts of what happened."""
    return explore(live, SHORT_TRIAL_STEPS)


def _is_repeatable(live: Live) -> bool:
    """Return whether two runs of the environment from the same seeds give the same results."""
    return _run_short_trial(live) == _run_short_trial(live)


def _make_repeatable(live: Live) -> None:
    """Seed the global generators from now on if two runs differ. Raise InputError if they still do."""
    if _is_repeatable(live):
        return
    live.global_chance = True
    if not _is_repeatable(live):
        raise InputError(
            f"{live.name} does not repeat itself from one seed. "
            "Call super().reset(seed=seed), and draw from self.np_random."
        )


def _check_copies_agree(live: Live, arguments: Mapping[str, str], observe: Callable[[Live], object]) -> None:
    """Raise InputError unless `observe` gives the same result for several new copies of the environment.

    This refuses an environment whose layout cannot be seeded, or is drawn at its first reset and then kept.
    """

    def observe_new_copy(first_seed: int) -> object:
        copy = Live(live.name, arguments, live.global_chance, live.masked)
        copy.reset(first_seed)  # In use, a copy may begin with any episode.
        return observe(copy)

    # `live` cannot be the reference, because the masks that it has already seen steer its trials.
    expected = observe_new_copy(0)
    for first_seed in range(1, COPIES_COMPARED):
        if observe_new_copy(first_seed) != expected:
            raise InputError(
                f"{live.name} is a different world each time it is made, so its results could not be "
                "compared or repeated. Draw its layout in __init__, from self.np_random or a fixed seed."
            )


def _read_reliable_table(live: Live, arguments: Mapping[str, str]) -> Table:
    """Return the environment's table `P`. Raise UnreliableTableError if it may not be what really happens."""
    _check_table_applies(live)
    env: Any = live.env.unwrapped
    if type(env) is WorldEnv:
        table = toy_text.read_table(env, live.name, env.initial_state_distrib)
        return _add_noise_and_aliases(table, env)
    if not toy_text.has_standard_dynamics(env):
        table = _read_and_test_table(live)
        _check_copies_agree(live, arguments, _reachable_transitions)
        return table
    masks = {}
    if live.masked and isinstance(env, TaxiEnv):
        masks = {str(state): env.action_mask(state) for state in env.P}
    return toy_text.read_table(env, live.name, env.initial_state_distrib, masks)


def _check_table_applies(live: Live) -> None:
    """Raise UnreliableTableError if there is no table `P`, or if a wrapper or an option may override it."""
    unwrapped = live.env.unwrapped
    states_count_from_zero = isinstance(live.state_space, spaces.Discrete) and live.state_space.start == 0
    if not (hasattr(unwrapped, "P") and states_count_from_zero):
        raise UnreliableTableError("has no table")
    layer = live.env
    while isinstance(layer, gym.Wrapper):
        if type(layer) not in PASSIVE_WRAPPERS:
            wrapper_name = type(layer).__name__
            raise UnreliableTableError(f"is wrapped in {wrapper_name}, which its table P knows nothing of")
        layer = layer.env
    if getattr(unwrapped, "fickle_passenger", False):
        raise UnreliableTableError("has a fickle passenger, which its table P leaves out")


def _read_and_test_table(live: Live) -> Table:
    """Return a user's table `P` if samples of `reset` and `step` fit it, or raise UnreliableTableError."""
    env: Any = live.env.unwrapped
    if toy_text.is_toy_text(env):
        raise UnreliableTableError("has a step or reset of its own, which its table P knows nothing of")
    live.global_chance = not _is_repeatable(live)  # The test must give the same result every time.
    samples = explore(live, TABLE_TRIAL_STEPS, TABLE_TRIAL_RESETS)
    try:
        table = toy_text.read_table(env, live.name, _start_distribution(env, samples), live.masks)
    except (LookupError, TypeError, ValueError) as error:
        raise UnreliableTableError("has no P and initial_state_distrib of the usual form") from error

    disagreement = find_disagreement(table, toy_text.action_names(env), samples)
    if disagreement:
        raise UnreliableTableError(f"has a table that disagrees with {disagreement}")
    nonterminal_states = {outcome.origin for outcome in table.transitions}
    if live.masks and not nonterminal_states <= live.masks.keys():
        raise UnreliableTableError("has an action mask that its table P leaves out")
    return table


def _start_distribution(env: Any, samples: Samples) -> Any:
    """Return the probability of starting in each state, or None if that is not known.

    It is the environment's `initial_state_distrib`, unless every sampled reset gave one state and that
    attribute is absent or says otherwise, as it does when an option of `reset` fixes the start.
    """
    declared = getattr(env, "initial_state_distrib", None)
    if len(samples.starts) != 1:
        return declared
    (start_name,) = samples.starts
    start = int(start_name)
    if declared is None or declared[start] < NEARLY_CERTAIN:
        return [float(state == start) for state in range(env.observation_space.n)]
    return declared


def _reachable_transitions(live: Live) -> tuple[Outcome, ...]:
    """Return the part of the table `P` that can be reached from the start of one episode."""
    start = int(live.reset(0))
    start_distribution = [float(state == start) for state in range(start + 1)]
    return toy_text.read_table(live.env, live.name, start_distribution).transitions


def _add_noise_and_aliases(table: Table, env: WorldEnv) -> Table:
    """Return the table of a built-in world with what `P` cannot hold: noisy rewards, and aliased states."""
    # The table lists the outcomes of each state and action in the same order as their deviations.
    deviations = {
        (outcome.origin, outcome.action): iter(
            env.reward_deviations(int(outcome.origin), int(outcome.action))
        )
        for outcome in table.transitions
    }
    transitions = tuple(
        structs.replace(outcome, noise=next(deviations[outcome.origin, outcome.action]))
        for outcome in table.transitions
    )

    world = env.world
    groups = []
    for representative in np.unique(world.alias[list(world.groups)]):
        members = np.flatnonzero(world.alias == representative).tolist()
        groups.append("+".join(map(str, members)))
    return structs.replace(table, transitions=transitions, alias=" ".join(groups))
