"""A control learner's greedy policy: its route, and its exact value as learning goes on."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats, Ints, World
from tdlab.lab.learner import Learner
from tdlab.learning.task import Task

MAX_MOVES_RECALLED = 2048  # The episode's first state is looked for no further back than this.
PROBABILITY_DECIMALS = 9  # Outcomes whose probabilities agree to this many decimals are equally likely.
MAX_CURVE_POINTS = 48
MAX_CACHED_VALUES = 20_000

# Exact values from the start, by a hash of the world, γ, and a policy or a snapshot of Q.
_cached_values: dict[int, float] = {}


class Route(NamedTuple):
    """The state-action pairs that the greedy policy takes, and why and where the route stops."""

    pairs: list[int]
    ending: Literal["ends", "loops", "undecided"]
    last: int  # The state in which the route stops.


def greedy_route(learner: Learner) -> Route:
    """Return the route from the start that takes each greedy action and its likeliest outcome.

    It stops when the episode ends, a state repeats, or all of a state's actions tie.
    """
    world = learner.setup.world
    policy = learner.greedy
    state = _start_state(learner)
    visited = set()
    pairs_taken: list[int] = []
    while state not in visited:
        visited.add(state)
        pairs = world.pairs(state)
        all_actions_tie = len(pairs) > 1 and policy[pairs].all()
        if all_actions_tie and not _lead_to_one_state(world, pairs):
            return Route(pairs_taken, "undecided", state)

        pair = pairs[int(policy[pairs].argmax())]
        pairs_taken.append(pair)
        outcome = _likeliest_outcome(world, pair)
        state = int(world.next_state[outcome])
        if world.terminal[outcome]:
            return Route(pairs_taken, "ends", state)
    return Route(pairs_taken, "loops", state)


def _start_state(learner: Learner) -> int:
    """Return the state that the present episode began in, or the likeliest start if that is too long ago."""
    world = learner.setup.world
    moves = learner.workspace.recent_moves(learner.episode_length, MAX_MOVES_RECALLED)
    if moves.first_time != 0:
        return int(np.argmax(world.start))
    if len(moves.pairs) == 0:
        return learner.state
    return int(world.state_of[moves.pairs[0]])


def _lead_to_one_state(world: World, pairs: range) -> bool:
    """Return whether all these pairs lead to the same state, so that a tie between them does not matter."""
    outcomes = slice(world.first_outcome[pairs.start], world.first_outcome[pairs.stop])
    next_states = set(world.next_state[outcomes].tolist())
    return len(next_states) == 1


def _likeliest_outcome(world: World, pair: int) -> int:
    """Return the pair's most probable outcome. A tie goes to the cell that the move points at."""
    intended_state = world.aimed_at(pair)

    def rank(outcome: int) -> tuple[float, bool]:
        """Return the key that orders outcomes by probability, and then by being the intended move."""
        probability = round(float(world.probability[outcome]), PROBABILITY_DECIMALS)
        return probability, world.next_state[outcome] == intended_state

    return max(world.outcomes(pair), key=rank)


def from_start(task: Task, values: Floats) -> float:
    """Return the mean of the state values over the distribution of start states."""
    is_start = task.world.start > 0
    return float(values[is_start] @ task.world.start[is_start])


def policy_value(task: Task, policy: Floats) -> float:
    """Return the policy's exact value from the start. It is cached, since greedy policies seldom change."""
    key = hash((task.world.serial, task.gamma, policy.tobytes()))
    value = _cached_values.get(key)
    if value is None:
        value = from_start(task, exact.evaluate(task.world, policy, task.gamma))
        _cache_value(key, value)
    return value


def _cache_value(key: int, value: float) -> None:
    """Store a value in the cache, which is emptied first if it is full."""
    if len(_cached_values) > MAX_CACHED_VALUES:
        _cached_values.clear()
    _cached_values[key] = value


def greedy_curve(learner: Learner) -> Iterator[tuple[Floats, Floats]]:
    """Yield the times and exact values of the learner's greedy policy, now and at earlier snapshots.

    The curve is yielded before each slow solve, with NaN for what is not yet known. It fills in latest first.
    """
    task = learner.task
    workspace = learner.workspace
    now = learner.steps if learner.by_step else learner.episodes
    snapshots = _snapshots_to_plot(learner, now)
    times = np.append(learner.measured_at[snapshots], now)
    values = np.full(len(times), np.nan)
    values[-1] = policy_value(task, learner.greedy)

    for point in reversed(range(len(snapshots))):
        q = workspace.curves.snapshots[snapshots[point]].copy()
        key = hash((task.world.serial, task.gamma, q.tobytes(), "snapshot"))
        if key not in _cached_values:
            yield times, values
            policy = exact.greedy(task.world, q[workspace.entry_of_pair].astype(np.float64))
            _cache_value(key, policy_value(task, policy))
        values[point] = _cached_values[key]
    yield times, values


def _snapshots_to_plot(learner: Learner, now: int) -> Ints:
    """Return the indices of some evenly spaced snapshots of the estimates, from before `now`."""
    workspace = learner.workspace
    action_scores = workspace.runs.agent.scores(workspace.values, workspace.memory)
    if action_scores is not workspace.values:
        # An actor-critic acts on preferences, not on its estimates, and snapshots hold only the estimates.
        return np.zeros(0, np.int64)
    # The spacing is a power of two, so that snapshots whose exact values are cached stay in use.
    spacing = 1 << (now // MAX_CURVE_POINTS).bit_length()
    times = learner.measured_at
    return np.flatnonzero((times % spacing == 0) & (times < now))
