"""Experience that is not drawn from the world's table: recorded episodes, or a live environment.

A feed writes transitions after the model's own outcomes, and has the usual loop read them from there.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from tdlab.envs.description import Unmodelled
from tdlab.envs.recording import Recording
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Floats, Ints
from tdlab.errors import InputError
from tdlab.learning.acting import epsilon_greedy, exploration
from tdlab.learning.chance import ACTION, ENVIRONMENT, START, draw, random_bits, stream_of
from tdlab.learning.loop import BEGUN, EPISODES, PLANNED, RUN, STATE, STEPS, TIME, Goal, begin_run
from tdlab.learning.tables import Model

if TYPE_CHECKING:
    from tdlab.envs.live import Live
    from tdlab.learning.memory import Memory

Run = Callable[[Goal], None]
BATCH = 256


def _extended(model: Model, pair: Ints, reward: Floats, next_state: Ints, ending: Ints) -> Model:
    return model._replace(
        pair_of=np.append(model.pair_of, pair.astype(np.uint32)),
        reward=np.append(model.reward, reward),
        next_state=np.append(model.next_state, next_state.astype(np.uint32)),
        ending=np.append(model.ending, ending.astype(np.uint8)),
        noise=np.zeros(0),
    )


class Feed(Protocol):
    def extend(self, model: Model) -> Model: ...

    def run(self, memory: "Memory", goal: Goal, loop: Run) -> None:
        """Go toward the goal, and leave the agent's place at the state that comes next."""

    def save(self) -> Ints: ...

    def restore(self, saved: Ints) -> None: ...


class Tape:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def extend(self, model: Model) -> Model:
        r = self._recording
        return _extended(model, r.pair, r.reward, r.next_state, r.ending)

    def run(self, memory: "Memory", goal: Goal, loop: Run) -> None:
        r, place, first = self._recording, memory.agent.place, len(memory.world.pair_of)
        loop(
            goal._replace(
                steps=min(goal.steps, len(r)), script_from=first + int(place[STEPS]), script_to=first + len(r)
            )
        )
        place[STATE] = r.world.state_of[r.pair[min(place[STEPS], len(r) - 1)]]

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

    def extend(self, model: Model) -> Model:
        blank = np.zeros(BATCH, np.int64)
        return _extended(model, blank, np.zeros(BATCH), blank, blank)

    def save(self) -> Ints:
        return np.array(self._actions, np.int64)

    def restore(self, saved: Ints) -> None:
        self._actions, self._state = saved.tolist(), -1

    def run(self, memory: "Memory", goal: Goal, loop: Run) -> None:
        place, first, budget = memory.agent.place, len(memory.world.pair_of), goal.budget
        while True:
            if not place[BEGUN]:
                with np.errstate(all="ignore"):
                    begin_run(memory.tables, memory.agent)
                self.restore(np.zeros(0, np.int64))
            with np.errstate(all="ignore"):
                try:
                    count = self._collect(memory, goal, min(budget, 1 if memory.method.control else BATCH))
                except InputError:
                    self._actions, self._state = self._actions[: place[TIME]], -1
                    raise
            loop(goal._replace(budget=count, script_from=first, script_to=first + count))
            place[STATE], budget = self._state, budget - count
            if budget <= 0 or (not count and place[BEGUN]):
                return

    def _collect(self, memory: "Memory", goal: Goal, most: int) -> int:
        """Step the environment toward the goal, writing down what happens. Returns how many steps."""
        world, agent, model, place = memory.world, memory.agent, memory.tables.model, memory.agent.place
        stream, first = stream_of(agent.seed, agent.first_run + int(place[RUN])), len(world.pair_of)
        steps, episodes = int(place[STEPS]), int(place[EPISODES])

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
            elif not memory.method.control:
                bits = random_bits(stream, steps, ACTION)
                masked = self._known.masked
                pair = (
                    memory.task.open_choice(self._state, bits)
                    if masked
                    else draw(agent.lottery, self._state, bits)
                )
            elif (pair := int(place[PLANNED])) < 0:
                epsilon = exploration(memory.parameters, episodes)
                pair, _ = epsilon_greedy(model, memory.tables.values, self._state, epsilon, stream, steps)
            self._actions.append(int(world.action_of[pair]))
            name, reward, terminated, truncated = live.step(self._actions[-1], seed(steps, ENVIRONMENT))
            self._state, steps, slot = state_of(name, terminated), steps + 1, first + count
            model.pair_of[slot], model.reward[slot], model.next_state[slot] = pair, reward, self._state
            model.ending[slot] = TERMINAL if terminated else CUT if truncated else GOES_ON
            if terminated or truncated or len(self._actions) == agent.max_steps:
                self._actions, episodes = [], episodes + 1
                self._state = state_of(live.reset(seed(steps, START)))
        return count

    def _environment(self) -> "Live":
        from tdlab.envs.live import Live

        known = self._known
        self._live = self._live or Live(known.environment, known.arguments, known.global_chance, known.masked)
        return self._live
