"""Experience from a live environment, which is stepped once for all the learners that go the same way.

Each episode is seeded afresh, from the step at which it begins. So an episode is a function of that seed
and its actions, and the latest ones can be kept for whoever comes next.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from tdlab.envs.description import Unmodelled
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Ints, World
from tdlab.errors import InputError
from tdlab.learning.acting import epsilon_after
from tdlab.learning.chance import ACTION, ENVIRONMENT, START, draw, random_bits, stream_of
from tdlab.learning.dynamics import Dynamics, extended
from tdlab.learning.feeds import Run
from tdlab.learning.loop import Goal

if TYPE_CHECKING:
    from tdlab.envs.adapters.live import Mask
    from tdlab.learning.workspace import Workspace

BATCH = 256
KEPT_STEPS = 20_000
PATIENCE = 0.01  # seconds in one call: a learner that has only been reading may suddenly be the one in front


@dataclass(eq=False, slots=True)
class Played:
    """An episode, as far as anyone has taken it."""

    stream: int
    began: int  # the step
    start: int
    player: Player  # who took it there, and may still be there
    policy: object = None  # the one that chose all its actions, if one did
    actions: list[int] = field(default_factory=list)
    results: list[tuple[float, int, int]] = field(default_factory=list)  # reward, next state, ending
    masks: list[Mask | None] = field(default_factory=list)  # at the start, then after each action


class Shared:
    """The latest episodes of one world."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.episodes: OrderedDict[tuple[int, int], Played] = OrderedDict()
        self.steps = 0

    def keep(self, played: Played) -> None:
        if replaced := self.episodes.pop((played.stream, played.began), None):
            self.steps -= len(replaced.actions) + 1
        while self.steps > KEPT_STEPS and self.episodes:
            self.steps -= len(self.episodes.popitem(last=False)[1].actions) + 1
        self.steps = (self.steps if self.episodes else 0) + 1
        self.episodes[played.stream, played.began] = played


@lru_cache(maxsize=2)
def _shared(world: World) -> Shared:
    return Shared()


class Player:
    """One copy of the environment."""

    def __init__(self, world: World, known: Unmodelled) -> None:
        from tdlab.envs.adapters.live import Live

        self._world, self._shared = world, _shared(world)
        self._live: Live = Live(known.environment, known.arguments, known.global_chance, known.masked)
        self.at: Played | None = None  # whose end it has reached

    def play(self, stream: int, began: int, actions: list[int]) -> Played:
        self.at = None
        start = self._state_of(self._live.reset(random_bits(stream, began, START) >> 32), False)
        played = Played(stream, began, start, self, masks=[self._live.latest_mask])
        self._shared.keep(played)
        self.at = played
        for action in actions:
            self.step(played, action)
        return played

    def step(self, played: Played, action: int) -> None:
        live, self.at = self._live, None  # if it fails, nobody knows where it is
        step = played.began + len(played.actions)
        seed = random_bits(played.stream, step, ENVIRONMENT) >> 32 if live.global_chance else 0
        name, reward, terminated, truncated = live.step(action, seed)
        ending = TERMINAL if terminated else CUT if truncated else GOES_ON
        played.results.append((reward, self._state_of(name, terminated), ending))
        played.masks.append(live.latest_mask)
        played.actions.append(action)
        self._shared.steps, self.at = self._shared.steps + 1, played

    def _state_of(self, name: str, ended: bool) -> int:
        world = self._world
        state = world.index.get(name, world.index[END])
        if not (ended or world.nonterminal[state]):
            raise InputError(f"{world.name} reached {name}, which is outside its observation space.")
        return state


def _note_mask(workspace: Workspace, state: int, mask: Mask | None) -> None:
    """Close the actions that the environment masked when this learner reached the state."""
    if mask:
        workspace.closed[workspace.world.pairs(state)] = np.logical_not(mask)


class Environment:
    """One learner's feed. Its place is the actions of its episode so far."""

    def __init__(self, world: World, known: Unmodelled) -> None:
        self._world, self._known, self._shared = world, known, _shared(world)
        self._actions: list[int] = []
        self._played: Played | None = None  # one that begins with those actions
        self._player: Player | None = None

    def extend(self, dynamics: Dynamics) -> Dynamics:
        blank = np.zeros(BATCH, np.int64)
        return extended(dynamics, blank, np.zeros(BATCH), blank, blank)

    def save(self) -> Ints:
        return np.array(self._actions, np.int64)

    def restore(self, saved: Ints) -> None:
        self._actions, self._played = saved.tolist(), None

    def run(self, workspace: Workspace, goal: Goal, loop: Run) -> None:
        place, first, budget = workspace.place, len(workspace.world.pair_of), goal.budget
        deadline = perf_counter() + PATIENCE
        while True:
            if not place["begun"]:
                workspace.begin()
                self.restore(np.zeros(0, np.int64))
            most, actions = min(budget, 1 if workspace.algorithm.control else BATCH), self._actions
            with self._shared.lock:
                try:
                    count, state = self._collect(workspace, goal, most, deadline)
                except BaseException:  # a failure, or ctrl+c
                    self._actions, self._played = actions[: place["time"]], None
                    raise
            loop(goal._replace(budget=count, script_from=first, script_to=first + count))
            place["state"], budget = state, budget - count
            if budget <= 0 or (not count and place["begun"]) or perf_counter() > deadline:
                return

    def _collect(self, workspace: Workspace, goal: Goal, most: int, deadline: float) -> tuple[int, int]:
        """Go toward the goal, writing down what happens. Returns how many steps, and the state after them."""
        values, _, _, agent, _, _ = workspace.plain_arguments(goal)
        world, dynamics, place, actor = (
            self._world,
            values.dynamics,
            workspace.place,
            workspace.algorithm.actor,
        )
        stream, first = stream_of(agent.seed, agent.first_run + int(place["run"])), len(world.pair_of)
        steps, episodes, actions = int(place["steps"]), int(place["episodes"]), self._actions
        played = self._played or self._find(stream, steps - len(actions), actions)
        state = played.results[len(actions) - 1][1] if actions else played.start
        _note_mask(workspace, state, played.masks[len(actions)])
        count, most, first_pair = 0, min(most, goal.steps - steps), dynamics.first_pair
        policy = None if actor or goal.script_to or self._known.masked else workspace.task
        while count < most and episodes < goal.episodes and len(actions) < goal.longest:
            time = len(actions)
            if policy and played.policy is policy and time < len(played.actions):  # it would draw the same
                pair = first_pair[state] + played.actions[time]
            elif goal.script_to and not workspace.closed[world.pair_of[goal.script_from]]:  # a driven move
                pair = int(world.pair_of[goal.script_from])
            elif actor is None and self._known.masked:
                pair = workspace.task.open_choice(
                    workspace.open_pairs(state), random_bits(stream, steps, ACTION)
                )
            elif actor is None:
                pair = draw(agent.outcomes, state, random_bits(stream, steps, ACTION))
            elif (pair := int(place["next_pair"])) < 0:
                epsilon = epsilon_after(agent.exploration, episodes)
                pair, _ = actor.choose(dynamics, agent.scores, state, epsilon, stream, steps)
            actions.append(action := pair - first_pair[state])
            if time == len(played.actions) and played.player.at is played:
                played.policy = policy if not time or played.policy is policy else None
                played.player.step(played, action)
                most = most if perf_counter() < deadline else 0
            elif time == len(played.actions) or played.actions[time] != action:
                played = self._find(stream, played.began, actions)
            reward, state, ending = played.results[time]
            _note_mask(workspace, state, played.masks[time + 1])
            slot, steps, count = first + count, steps + 1, count + 1
            dynamics.pair_of[slot], dynamics.reward[slot] = pair, reward
            dynamics.next_state[slot], dynamics.ending[slot] = state, ending
            if ending != GOES_ON or time + 1 == agent.max_steps:
                actions, episodes = [], episodes + 1
                played = self._find(stream, steps, actions)
                state = played.start
                _note_mask(workspace, state, played.masks[0])
        self._actions, self._played = actions, played
        return count, state

    def _find(self, stream: int, began: int, actions: list[int]) -> Played:
        """An episode that begins with these actions: one that is kept, or else a new one."""
        played = self._shared.episodes.get((stream, began))
        if played and played.actions[: len(actions)] == actions:
            return played
        self._player = self._player or Player(self._world, self._known)
        return self._player.play(stream, began, actions)
