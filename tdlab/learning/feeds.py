"""Experience that is not drawn from the world's table: recorded episodes, or a live environment.

A feed writes transitions after the world's own outcomes, and has the usual loop read them from there.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from tdlab.envs.description import Unmodelled
from tdlab.envs.recording import Recording
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Ints
from tdlab.errors import InputError
from tdlab.learning.acting import epsilon_after
from tdlab.learning.chance import ACTION, ENVIRONMENT, START, draw, random_bits, stream_of
from tdlab.learning.dynamics import Dynamics, extended
from tdlab.learning.loop import Goal

if TYPE_CHECKING:
    from tdlab.envs.live import Live
    from tdlab.learning.workspace import Workspace

Run = Callable[[Goal], None]
BATCH = 256


class Feed(Protocol):
    def extend(self, dynamics: Dynamics) -> Dynamics: ...

    def run(self, workspace: "Workspace", goal: Goal, loop: Run) -> None:
        """Go toward the goal, and leave the agent's place at the state that comes next."""

    def save(self) -> Ints: ...

    def restore(self, saved: Ints) -> None: ...


class Tape:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def extend(self, dynamics: Dynamics) -> Dynamics:
        r = self._recording
        return extended(dynamics, r.pair, r.reward, r.next_state, r.ending)

    def run(self, workspace: "Workspace", goal: Goal, loop: Run) -> None:
        r, place, first = self._recording, workspace.place, len(workspace.world.pair_of)
        loop(
            goal._replace(
                steps=min(goal.steps, len(r)),
                script_from=first + int(place["steps"]),
                script_to=first + len(r),
            )
        )
        place["state"] = r.world.state_of[r.pair[min(place["steps"], len(r) - 1)]]

    def save(self) -> Ints:
        return np.zeros(0, np.int64)

    def restore(self, saved: Ints) -> None:
        """The step alone says where a tape is."""


class Environment:
    """Each episode is seeded afresh, so any moment is its episode's seed and the actions so far."""

    def __init__(self, known: Unmodelled) -> None:
        self._known, self._actions = known, list[int]()
        self._live: Live | None = None
        self._state = -1  # where the environment is, or -1 if it must be brought back to the agent's place

    def extend(self, dynamics: Dynamics) -> Dynamics:
        blank = np.zeros(BATCH, np.int64)
        return extended(dynamics, blank, np.zeros(BATCH), blank, blank)

    def save(self) -> Ints:
        return np.array(self._actions, np.int64)

    def restore(self, saved: Ints) -> None:
        self._actions, self._state = saved.tolist(), -1

    def run(self, workspace: "Workspace", goal: Goal, loop: Run) -> None:
        place, first, budget = workspace.place, len(workspace.world.pair_of), goal.budget
        while True:
            if not place["begun"]:
                workspace.begin()
                self.restore(np.zeros(0, np.int64))
            with np.errstate(all="ignore"):
                try:
                    count = self._collect(
                        workspace, goal, min(budget, 1 if workspace.algorithm.control else BATCH)
                    )
                except InputError:
                    self._actions, self._state = self._actions[: place["time"]], -1
                    raise
            loop(goal._replace(budget=count, script_from=first, script_to=first + count))
            place["state"], budget = self._state, budget - count
            if budget <= 0 or (not count and place["begun"]):
                return

    def _collect(self, workspace: "Workspace", goal: Goal, most: int) -> int:
        """Step the environment toward the goal, writing down what happens. Returns how many steps."""
        world, agent, dynamics, place = (
            workspace.world,
            workspace.agent,
            workspace.values.dynamics,
            workspace.place,
        )
        stream, first = stream_of(agent.seed, agent.first_run + int(place["run"])), len(world.pair_of)
        steps, episodes = int(place["steps"]), int(place["episodes"])

        def seed(step: int, purpose: int) -> int:
            return int(random_bits(stream, step, purpose)) >> 32

        def state_of(name: str, ended: bool = False) -> int:
            state = world.index.get(name, world.index[END])
            if not (ended or world.live[state]):
                raise InputError(f"{world.name} reached {name}, which is outside its observation space.")
            if name in live.masks:
                world.closed[world.pairs(state)] = np.logical_not(live.masks[name])
            return state

        live = self._environment()
        if self._state < 0:
            began = steps - len(self._actions)
            name = live.reset(seed(began, START))
            for step, action in enumerate(self._actions, began):
                name = live.step(action, seed(step, ENVIRONMENT))[0]
            self._state = state_of(name)
        for count in range(most + 1):
            if (
                count == most
                or steps >= goal.steps
                or episodes >= goal.episodes
                or len(self._actions) >= goal.longest
            ):
                break
            if goal.script_to:  # a driven move
                pair = int(world.pair_of[goal.script_from])
            elif (actor := workspace.algorithm.actor) is None:
                bits = random_bits(stream, steps, ACTION)
                masked = self._known.masked
                pair = (
                    workspace.task.open_choice(self._state, bits)
                    if masked
                    else draw(agent.outcomes, self._state, bits)
                )
            elif (pair := int(place["next_pair"])) < 0:
                epsilon = epsilon_after(agent.exploration, episodes)
                pair, _ = actor.choose(dynamics, agent.scores, self._state, epsilon, stream, steps)
            self._actions.append(int(world.action_of[pair]))
            name, reward, terminated, truncated = live.step(self._actions[-1], seed(steps, ENVIRONMENT))
            self._state, steps, slot = state_of(name, terminated), steps + 1, first + count
            dynamics.pair_of[slot], dynamics.reward[slot], dynamics.next_state[slot] = (
                pair,
                reward,
                self._state,
            )
            dynamics.ending[slot] = TERMINAL if terminated else CUT if truncated else GOES_ON
            if terminated or truncated or len(self._actions) == agent.max_steps:
                self._actions, episodes = [], episodes + 1
                self._state = state_of(live.reset(seed(steps, START)))
        return count

    def _environment(self) -> "Live":
        from tdlab.envs.live import Live

        known = self._known
        self._live = self._live or Live(known.environment, known.arguments, known.global_chance, known.masked)
        return self._live
