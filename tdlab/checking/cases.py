"""Test cases: a few short episodes, with first estimates and settings, that a method is run on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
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
from tdlab.learning.method import Failure, Settings
from tdlab.learning.policies import Policy
from tdlab.options import Value, spell

STATE_NAMES = tuple("ABCDEFGH")
ACTION_NAMES = ("walk", "run", "wait", "hop", "swim")
# The values that each setting is tried at. The first ones are the easiest to work by hand.
SETTING_VALUES: dict[str, tuple[float, ...]] = {
    "gamma": (1.0, 0.5, 0.9, 0.0, 0.7),
    "alpha": (0.5, 1.0, 0.1, 0.3),
    "lambda": (1.0, 0.5, 0.0, 0.8),
    "n": (1, 2, 3, 5),
    "epsilon": (0.5, 0.1, 0.0, 0.3),
}
SETTING_SYMBOLS = {"gamma": "γ", "alpha": "α", "lambda": "λ", "n": "n", "epsilon": "ε"}
# Cases are too short to be worth compiling. Sharing one engine means that each loop is made only once.
_PLAIN_ENGINE = Engine(loops=Loops())


class Move(NamedTuple):
    state: int
    action: int
    reward: float


class Episode(NamedTuple):
    moves: tuple[Move, ...]
    truncated_in: int | None = None  # the state that it had reached, if a time limit cut it short

    def as_text(self, with_actions: bool) -> str:
        """Return the episode as the book writes one: `A, 0, B, 1`. One that is cut short stops at a state."""
        words = []
        for move in self.moves:
            words.append(STATE_NAMES[move.state])
            if with_actions:
                words.append(ACTION_NAMES[move.action])
            words.append(spell(move.reward))
        if self.truncated_in is not None:
            words.append(STATE_NAMES[self.truncated_in])
        return ", ".join(words)


class Result(NamedTuple):
    """What a method did with a case."""

    tables: Floats  # by episode and entry: the estimates after that episode
    failure: Failure | None


@dataclass(frozen=True, eq=False)
class Case:
    episodes: tuple[Episode, ...]
    first_estimates: Floats  # by state and action; a method that learns V has one action
    settings: Mapping[str, Value]

    @property
    def has_time_limit(self) -> bool:
        return any(episode.truncated_in is not None for episode in self.episodes)

    @property
    def step_count(self) -> int:
        return sum(len(episode.moves) for episode in self.episodes)

    def with_settings(self, settings: Settings) -> Case:
        return replace(self, settings={**self.settings, **settings})

    def without_time_limits(self) -> Case:
        """Return the same case with every episode reaching the terminal state, where some were cut short."""
        return replace(self, episodes=tuple(Episode(episode.moves) for episode in self.episodes))

    def run(self, spec: Spec) -> Result:
        """Run a method on the episodes. This uses the simulator's loop, so the simulator shows the same."""
        setup = self.make_setup(spec)
        workspace = setup.workspace(0, setup.specs[0], setup.task(spec))
        tables = []
        for episode_count in range(1, len(self.episodes) + 1):
            _PLAIN_ENGINE.run(workspace, Limits(episodes=episode_count))
            tables.append(workspace.estimates[: self.first_estimates.size].copy())
        failure = workspace.caller.failure if workspace.caller else None
        return Result(np.array(tables), failure)

    def make_setup(self, *specs: Spec) -> Setup:
        """Return the setup of a lab in which these methods learn from this case."""
        world = _make_world(*self.first_estimates.shape)
        return Setup(
            world,
            Policy("uniform"),
            float(self.settings["gamma"]),
            tuple(self._apply_settings(spec) for spec in specs),
            init=self._name_first_estimates(specs[0].method.estimates.are_per_action),
            recording=self._make_recording(world),
        )

    def _apply_settings(self, spec: Spec) -> Spec:
        """Return the spec with this case's value for each setting that it has. A step size of 1/n is kept."""
        tunable = {name for name, value in spec.settings.items() if value != "1/n"}
        return spec.with_settings({name: value for name, value in self.settings.items() if name in tunable})

    def _name_first_estimates(self, per_action: bool) -> FirstEstimates:
        """Return the first estimates as a setup takes them: 0, except for those named as `A` or `A:run`."""
        named = []
        for (state, action), value in np.ndenumerate(self.first_estimates):
            if value != 0:
                name = f"{STATE_NAMES[state]}:{ACTION_NAMES[action]}" if per_action else STATE_NAMES[state]
                named.append((name, float(value)))
        return FirstEstimates(0.0, tuple(named))

    def _make_recording(self, world: World) -> Recording:
        """Return the episodes as a recording in this world, which has an element for each transition."""
        moves: list[Move] = []
        next_states: list[int] = []
        endings: list[int] = []
        for episode in self.episodes:
            moves += episode.moves
            for next_move in episode.moves[1:]:
                next_states.append(next_move.state)
                endings.append(GOES_ON)
            if episode.truncated_in is None:
                next_states.append(world.index[END])
                endings.append(TERMINAL)
            else:
                next_states.append(episode.truncated_in)
                endings.append(CUT)
        return Recording(
            world,
            pair=np.array([world.pair(move.state, move.action) for move in moves]),
            reward=np.array([move.reward for move in moves]),
            next_state=np.array(next_states),
            ending=np.array(endings),
            has_actions=True,
        )


@cache
def _make_world(state_count: int, action_count: int) -> World:
    """Return a world with this many states and actions, and no model of what the actions do."""
    actions = ACTION_NAMES[:action_count] if action_count > 1 else ("go",)
    return build(Unmodelled(name="case", states=STATE_NAMES[:state_count], actions=actions))
