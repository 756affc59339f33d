"""A control learner's greedy policy: its route, and its exact value as learning goes on."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats, World
from tdlab.lab.learner import Learner
from tdlab.learning.task import Task

_VALUES: dict[int, float] = {}


class Route(NamedTuple):
    pairs: list[int]
    ending: Literal["ends", "loops", "undecided"]
    last: int  # the state where it does so


def greedy_route(learner: Learner) -> Route:
    """From the start, by the best action and its likeliest outcome. It stops where all actions tie."""
    world, policy = learner.setup.world, learner.greedy
    episode = learner.workspace.recent_moves(learner.episode_length, 1 << 11)
    state = int(np.argmax(world.start))
    if episode.first_time == 0:
        state = int(world.state_of[episode.pairs[0]]) if len(episode.pairs) else learner.state
    pairs: dict[int, int] = {}
    while state not in pairs:
        open_ = world.pairs(state)
        if len(open_) > 1 and policy[open_].all() and not _all_alike(world, open_):
            return Route(list(pairs.values()), "undecided", state)
        pair = pairs[state] = open_[int(policy[open_].argmax())]
        aimed = world.aimed_at(pair)
        outcome = max(
            world.outcomes(pair),
            key=lambda o: (round(float(world.probability[o]), 9), world.next_state[o] == aimed),
        )
        state = int(world.next_state[outcome])
        if world.terminal[outcome]:
            return Route(list(pairs.values()), "ends", state)
    return Route(list(pairs.values()), "loops", state)


def _all_alike(world: World, pairs: range) -> bool:
    """Whether every action leads to the same place, so that a tie decides nothing."""
    return (
        len(
            set(world.next_state[world.first_outcome[pairs.start] : world.first_outcome[pairs.stop]].tolist())
        )
        == 1
    )


def from_start(task: Task, values: Floats) -> float:
    starts = task.world.start > 0
    return float(values[starts] @ task.world.start[starts])


def _remembered(key: int, value: float) -> float:
    if len(_VALUES) > 20_000:
        _VALUES.clear()
    _VALUES[key] = value
    return value


def policy_value(task: Task, policy: Floats) -> float:
    """Exact, from the start. Learners often keep one greedy policy for long, so answers are kept."""
    key = hash((task.world.serial, task.gamma, policy.tobytes()))
    return (
        _VALUES[key]
        if key in _VALUES
        else _remembered(key, from_start(task, exact.evaluate(task.world, policy, task.gamma)))
    )


def greedy_curve(learner: Learner) -> Iterator[tuple[Floats, Floats]]:
    """The value of the greedy policy, now and at earlier marks. It fills in, latest first."""
    task, workspace, x = learner.task, learner.workspace, learner.measured_at
    now = learner.steps if learner.by_step else learner.episodes
    # Marks keep only the estimates, so a policy that is held apart from them has no past to show.
    from_estimates = workspace.runs.agent.scores(workspace.values, workspace.memory) is workspace.values
    marks = np.flatnonzero((x % (1 << (now // 48).bit_length()) == 0) & (x < now) & from_estimates)
    x, y = np.append(x[marks], now), np.full(len(marks) + 1, np.nan)
    y[-1] = policy_value(task, learner.greedy)
    for index, mark in reversed(list(enumerate(marks.tolist()))):
        q = workspace.curves.snapshots[mark].copy()
        key = hash((task.world.serial, task.gamma, q.tobytes(), "snapshot"))
        if key not in _VALUES:
            yield x, y
            policy = exact.greedy(task.world, q[workspace.entry_of_pair].astype(np.float64))
            _remembered(key, policy_value(task, policy))
        y[index] = _VALUES[key]
    yield x, y
