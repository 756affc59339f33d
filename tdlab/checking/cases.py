"""Small episodes that bring out mistakes, and how to make one smaller still."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from tdlab.engine.engine import Engine, Loops
from tdlab.envs.description import Unmodelled
from tdlab.envs.loading import build
from tdlab.envs.recording import Recording
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Floats, World
from tdlab.lab.setup import Setup
from tdlab.lab.spec import Spec
from tdlab.learning.first_estimates import FirstEstimates
from tdlab.learning.loop import Limits
from tdlab.learning.method import Failure
from tdlab.learning.policies import Policy
from tdlab.options import Value

STATES, ACTIONS = tuple("ABCDEFGH"), ("walk", "run", "wait", "hop", "swim")
COUNT, LONG = 48, 3  # the last few have all the states, a long episode and tiny rewards
MAX_TRIES = 250  # at making a case smaller
# What each setting is tried at. The first ones are the easiest to work by hand.
TRIED: dict[str, tuple[float, ...]] = {
    "gamma": (1.0, 0.5, 0.9, 0.0, 0.7),
    "alpha": (0.5, 1.0, 0.1, 0.3),
    "lambda": (1.0, 0.5, 0.0, 0.8),
    "n": (1, 2, 3, 5),
    "epsilon": (0.5, 0.1, 0.0, 0.3),
}


class Move(NamedTuple):
    state: int
    action: int
    reward: float


class Episode(NamedTuple):
    moves: tuple[Move, ...]
    cut_in: int | None = None  # the state that it had reached, if it did not end


@dataclass(frozen=True, eq=False)
class Case:
    episodes: tuple[Episode, ...]
    first: Floats  # estimates, by state and action. A method that learns V has one action.
    settings: Mapping[str, Value]

    def with_settings(self, settings: Mapping[str, Value]) -> Case:
        return replace(self, settings={**self.settings, **settings})

    @property
    def has_time_limit(self) -> bool:
        return any(episode.cut_in is not None for episode in self.episodes)

    def finished(self) -> Case:
        """Return the same case with every episode reaching an end, where some were cut short."""
        return replace(self, episodes=tuple(Episode(episode.moves) for episode in self.episodes))

    def setup(self, *specs: Spec) -> Setup:
        """Each method takes those of the settings that it has, but keeps a step size of 1/n."""
        on_pairs = specs[0].method.estimates.are_per_action
        world, rows = _world(*self.first.shape), []
        for moves, cut_in in self.episodes:
            last = (world.index[END], TERMINAL) if cut_in is None else (cut_in, CUT)
            ends = [*((move.state, GOES_ON) for move in moves[1:]), last]
            rows += [
                (world.pair(state, action), reward, *end)
                for (state, action, reward), end in zip(moves, ends, strict=True)
            ]
        pair, reward, landed, ending = map(np.array, zip(*rows, strict=True))
        named = tuple(
            (f"{STATES[state]}:{ACTIONS[action]}" if on_pairs else STATES[state], float(value))
            for (state, action), value in np.ndenumerate(self.first)
            if value
        )
        return Setup(
            world,
            Policy("uniform"),
            float(self.settings["gamma"]),
            tuple(map(self._tuned, specs)),
            init=FirstEstimates(0.0, named),
            recording=Recording(world, pair, reward, landed, ending, True),
        )

    def _tuned(self, spec: Spec) -> Spec:
        own = spec.settings
        return spec.with_settings({k: v for k, v in self.settings.items() if own.get(k, "1/n") != "1/n"})


@cache
def _world(states: int, actions: int) -> World:
    names = ACTIONS[:actions] if actions > 1 else ("go",)
    return build(Unmodelled(name="case", states=STATES[:states], actions=names))


class Played(NamedTuple):
    tables: Floats  # after each episode
    failure: Failure | None


def play(case: Case, spec: Spec) -> Played:
    """Through the simulator's own loop, so that it shows the same."""
    setup, engine, tables = case.setup(spec), Engine(loops=Loops()), []
    workspace = setup.workspace(0, setup.specs[0], setup.task(spec))
    for episode in range(len(case.episodes)):
        engine.run(workspace, Limits(episodes=episode + 1))
        tables.append(workspace.estimates[: case.first.size].copy())
    return Played(np.array(tables), workspace.caller.failure if workspace.caller else None)


def cases(on_pairs: bool) -> list[Case]:
    """Three states make repeat visits common, and few distinct numbers make ties common."""
    chance, found = Random(0), []
    for index in range(COUNT):
        long = index >= COUNT - LONG
        states, actions = len(STATES) if long else 3, (3, 2, 5)[index % 3] if on_pairs else 1
        rewards = (0.0, 1.0, -1.0, 2.5) if index < COUNT - 1 else (0.0, 0.0005)
        episodes: list[Episode] = []
        for _ in range(3 if index < 8 else chance.randint(1, 3)):
            moves = tuple(
                Move(chance.randrange(states), chance.randrange(actions), chance.choice(rewards))
                for _ in range(24 if long and not episodes else chance.choice((1, 2, 3, 4, 7)))
            )
            cut = chance.random() < 0.25 and not long
            episodes.append(Episode(moves, chance.randrange(states) if cut else None))
        numbers = ((1.0, 2.0, -1.0, 0.0), (2.0, 2.0, 0.0), (-1.0, -2.0), (0.0,))[index % 4]
        first = np.array([[chance.choice(numbers) for _ in range(actions)] for _ in range(states)])
        settings = {name: chance.choice(some) for name, some in TRIED.items()}
        settings |= {"gamma": 0.9, "lambda": 0.8} if long else {}  # so that credit reaches far
        found.append(Case(tuple(episodes), first, settings))
    return found


def smallest(case: Case, fixed: Mapping[str, Value], shows: Callable[[Case], object]) -> Case:
    """After a change that still `shows` the fault, it goes on from there in the list of changes."""
    at, changed = 0, False
    for _ in range(MAX_TRIES):
        other = next(islice(_simpler(case, fixed), at, None), None)
        if not (other or changed):
            break
        if not other:
            at, changed = 0, False
        elif shows(other):
            case, changed = other, True
        else:
            at += 1
    return case


def _simpler(case: Case, fixed: Mapping[str, Value]) -> Iterator[Case]:
    """Each is one change away: fewer episodes or moves, and then plainer numbers."""
    if case.first.any():
        yield replace(case, first=np.zeros_like(case.first))
    for at, episode in enumerate(case.episodes):
        before, after = case.episodes[:at], case.episodes[at + 1 :]
        if before or after:
            yield replace(case, episodes=before + after)
        yield from (replace(case, episodes=(*before, other, *after)) for other in _simpler_episodes(episode))
    for cell, value in np.ndenumerate(case.first):
        for plainer in _before(float(value), (0.0, 1.0, 2.0)):
            first = case.first.copy()
            first[cell] = plainer
            yield replace(case, first=first)
    for name, tried in TRIED.items():
        if name not in fixed:
            yield from (case.with_settings({name: value}) for value in _before(case.settings[name], tried))


def _simpler_episodes(episode: Episode) -> Iterator[Episode]:
    moves = episode.moves
    for at in range(len(moves) if len(moves) > 1 else 0):
        yield episode._replace(moves=moves[:at] + moves[at + 1 :])
    if episode.cut_in is not None:
        yield Episode(moves)
    for old in {move.state for move in moves}:
        for new in range(old):
            yield episode._replace(moves=tuple(m._replace(state=new) if m.state == old else m for m in moves))
    for at, move in enumerate(moves):
        for other in (
            *(move._replace(reward=reward) for reward in _before(move.reward, (0.0, 1.0))),
            *(move._replace(state=state) for state in range(move.state)),
            *(move._replace(action=action) for action in range(move.action)),
        ):
            yield episode._replace(moves=(*moves[:at], other, *moves[at + 1 :]))


def _before(value: Value, order: tuple[float, ...]) -> tuple[float, ...]:
    return order[: order.index(value)] if value in order else order
