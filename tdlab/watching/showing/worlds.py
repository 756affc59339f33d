"""The world that a run is drawn in: the environment's own table if the steps fit it, or just its states."""

from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from tdlab.envs.adapters import toy_text
from tdlab.envs.adapters.observations import declared_shape
from tdlab.envs.description import Table, Unmodelled
from tdlab.envs.loading import build
from tdlab.envs.shape import with_shape
from tdlab.envs.unmodelled import END
from tdlab.envs.world import Ints, World
from tdlab.watching.run import Key, Run

ABSENT = -1
OBSERVED_POLICY = "observed"
MAX_STANDARD_ERRORS = 4  # Counts of actions that are this near to even come from the uniform policy.


class Placing(NamedTuple):
    """A world, and where a run's states and actions are in it."""

    world: World
    state: Ints  # This is indexed by the run's states.
    pair: Ints  # This is indexed by the run's states and actions. It is ABSENT at a terminal state.


def place_run(run: Run) -> Placing:
    """Return the run's world, with a model and true values if the environment is a standard one."""
    unwrapped: Any = getattr(run.env, "unwrapped", run.env)
    name = getattr(getattr(run.env, "spec", None), "id", type(unwrapped).__name__)
    if (
        toy_text.is_toy_text(unwrapped)
        and toy_text.has_standard_dynamics(unwrapped)
        and hasattr(unwrapped, "P")
    ):
        table = toy_text.read_table(unwrapped, name, unwrapped.initial_state_distrib)
        placing = _place_in(table, toy_text.action_names(unwrapped), run)
        if _fits_model(run, placing):
            return placing
    description = _without_model(run, name, toy_text.is_toy_text(unwrapped))
    return _place_in(description, description.actions, run)


def _name_of(key: Key) -> str:
    return str(key[0]) if len(key) == 1 else f"({','.join(map(str, key))})"


def _without_model(run: Run, name: str, is_toy_text: bool) -> Unmodelled:
    """Describe a world by the run's states and actions, with a map if the environment has one."""
    steps = run.steps
    names = [_name_of(key) for key in run.states]
    goes_on = {names[state] for state in np.union1d(steps.state, steps.next_state[~steps.terminated])}
    ends = {names[state] for state in np.unique(steps.next_state)} - goes_on
    description = Unmodelled(
        name=name,
        states=tuple(state for state in names if state not in ends),
        ends=tuple(state for state in names if state in ends),
        actions=tuple(map(_name_of, run.actions)),
        start=names[steps.state[0]],
    )
    if is_toy_text:
        detailed = toy_text.add_details(description, run.env)
        actions = toy_text.action_names(run.env)
        if detailed.picture and goes_on <= set(detailed.states) and len(actions) == len(run.actions):
            other_ends = [end for end in detailed.ends if end not in detailed.states]
            return structs.replace(detailed, actions=actions, ends=tuple(other_ends))
    elif hasattr(run.env, "unwrapped") and (shape := declared_shape(run.env, len(names))):
        shaped = with_shape(description, *shape)
        assert isinstance(shaped, Unmodelled)
        return shaped
    return description


def _place_in(description: Table | Unmodelled, actions: tuple[str, ...], run: Run) -> Placing:
    if not run.tables[0].per_action:
        description = _with_observed_policy(description, actions, run)
    world = build(description)
    unknown = world.index.get(END, ABSENT)
    state = np.array([world.index.get(_name_of(key), unknown) for key in run.states])
    # The spare last row is for ABSENT states, and any spare columns are for actions that the world lacks.
    pairs = np.full((len(world.states) + 1, max(len(actions), len(run.actions))), ABSENT)
    action_of = np.array([actions.index(action) for action in world.actions])[world.action_of]
    pairs[world.state_of, action_of] = np.arange(len(world.state_of))
    return Placing(world, state, pairs[state, : len(run.actions)])


def _fits_model(run: Run, placing: Placing) -> bool:
    """Return whether the world can make every step, apart from those taken after an episode's end."""
    world = placing.world
    steps = run.steps
    pair = placing.pair[steps.state, steps.action]
    possible = set(zip(world.pair_of.tolist(), world.next_state.tolist(), world.reward.tolist(), strict=True))
    seen = zip(pair.tolist(), placing.state[steps.next_state].tolist(), steps.reward.tolist(), strict=True)
    return bool(pair[0] != ABSENT) and all(step in possible for step in set(seen) if step[0] != ABSENT)


def _with_observed_policy(
    description: Table | Unmodelled, actions: tuple[str, ...], run: Run
) -> Table | Unmodelled:
    """Make the world's policy the one that the program followed, since the true values depend on it."""
    if not isinstance(description, Table) or len(actions) != len(run.actions):
        return structs.replace(description, policy="uniform")
    counts = np.zeros((len(run.states), len(actions)))
    np.add.at(counts, (run.steps.state, run.steps.action), 1)
    visits = counts.sum(axis=1, keepdims=True)
    expected = visits / len(actions)
    if (np.abs(counts - expected) <= MAX_STANDARD_ERRORS * np.sqrt(expected)).all():
        return description

    nonterminal = {outcome.origin for outcome in description.transitions}
    policy: dict[str, str | dict[str, float]] = {
        _name_of(key): dict(zip(actions, (row / row.sum()).tolist(), strict=True))
        for key, row in zip(run.states, counts, strict=True)
        if row.any() and _name_of(key) in nonterminal
    }
    return structs.replace(description, policy=OBSERVED_POLICY, policies={OBSERVED_POLICY: policy})
