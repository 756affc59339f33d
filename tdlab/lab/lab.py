"""The lab, which keeps several learners at the same step of one setup."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from tdlab.engine.engine import Engine
from tdlab.envs.world import Floats, World
from tdlab.errors import InputError, expect, unknown
from tdlab.lab.learner import Learner
from tdlab.lab.opening import open_setup
from tdlab.lab.saving import save_lab
from tdlab.lab.setup import EPISODES, SEED, SHARED_SETTINGS, STEPS, Change, Setup, check_episodes_end
from tdlab.lab.spec import MethodArgument, read_spec
from tdlab.options import Value
lazy from tdlab.lab.log import log_columns

MIN_STEPS_FOR_THREADS = 50_000  # With more steps than this to go, a thread for each learner saves time.
TURN_SECONDS = 0.05  # Learners take turns of this length, so that none falls far behind.


class _EpisodeGoal(NamedTuple):
    """A request to go on until the lead learner has finished this many episodes."""

    lead: Learner
    episodes: int


class Lab:
    """One or more learners in one world, all at the same step. `tdlab.Lab` adds a notebook's display.

    `steps` is the step that was asked for. If `patience` is finite, the learners may not be there yet when
    a call returns. The lab is then `busy`, and `work` continues the job.
    """

    def __init__(
        self,
        world: object = None,
        methods: MethodArgument | Sequence[MethodArgument] | None = None,
        *,
        engine: Engine | None = None,
        **settings: Any,
    ) -> None:
        """Start at step 0. `world` is a finished Setup, or else the arguments are those of `open_setup`."""
        expect("engine", engine, Engine | None, "an Engine")
        self.engine = engine or Engine()
        self.steps = 0
        self.learners: list[Learner] = []
        self.patience = math.inf  # how many seconds a call may spend on moving the learners
        self.shows_failures = (
            False  # If true, a user's function that fails stops learning, but does not raise.
        )
        self._episode_goal: _EpisodeGoal | None = None

        if isinstance(world, Setup):
            setup = world
        else:
            setup, _ = open_setup(world, methods, **settings)
        self.adopt(setup)

    def __repr__(self) -> str:
        now = self.now
        policy = "" if now.all_control else f", policy {now.policy}"
        settings = f"{policy}, gamma {now.gamma:g}, seed {now.seed}"
        learners = "".join(f"\n  {learner!r}" for learner in self.learners)
        return f"<Lab on {self.world.name} at step {self.steps:,}{settings}{learners}>"

    @property
    def world(self) -> World:
        return self.setup.world

    @property
    def now(self) -> Setup:
        """The settings in force at this step."""
        return self.setup.at(self.steps)

    @property
    def true_values(self) -> Floats:
        """The exact values that the first learner is estimating."""
        return self.learners[0].true_values

    def updates(self) -> dict[str, NDArray[Any]]:
        """Return every update so far, as columns that `pandas.DataFrame` accepts."""
        return log_columns(self.learners)

    def save(self, path: str | Path) -> None:
        """Write the setup, its world and the step to a file, for `open_lab` or `tdlab open`."""
        expect("path", path, str | PathLike, "a file's name")
        save_lab(self.setup, self.steps, Path(path))

    # Moving to another step.

    def step(self, count: int = 1) -> Self:
        """Go forward by this many steps."""
        expect("count", count, Real, "a whole number")
        return self.go_to(max(self.steps + count, 0))

    def back(self, count: int = 1) -> Self:
        """Go back by this many steps."""
        expect("count", count, Real, "a whole number")
        return self.step(-count)

    def go_to(self, step: int) -> Self:
        """Go forward or back to this step."""
        return self._move_toward(step, self.patience)

    def run(self, *, episodes: int | None = None, steps: int | None = None, lead: int = 0) -> Self:
        """Go on for this many more steps, or until learner `lead` has finished this many more episodes."""
        if (episodes is None) == (steps is None):
            raise InputError("Give either episodes or steps.")
        if steps is not None:
            return self.step(int(STEPS.read(steps)))
        more_episodes = int(EPISODES.read(episodes))
        if more_episodes == 0:
            return self
        finished_episodes = self._checked_learner(lead, "lead").episodes
        return self.go_to_episode(finished_episodes + more_episodes, lead)

    def finish_episode(self, lead: int = 0) -> Self:
        """Go to the end of the current episode of learner `lead`."""
        return self.run(episodes=1, lead=lead)

    def go_to_episode(self, episodes: int, lead: int = 0) -> Self:
        """Go to the step at which learner `lead` has finished this many episodes."""
        learner = self._checked_learner(lead, "lead")
        episodes = int(EPISODES.read(episodes))
        if self.setup.recording:
            episodes = min(episodes, self.setup.recording.episodes)
        if episodes > learner.episodes:
            check_episodes_end(self.setup, learner.spec, self.steps)
        learner.rewind_to_episode(episodes)
        self._episode_goal = _EpisodeGoal(learner, episodes)
        self.work(self.patience)
        return self

    def drive(self, action: str, *, lead: int = 0) -> Self:
        """Take one step with this action, whatever the policy says. Learner `lead` must have that action."""
        self.work()
        expect("action", action, str, "an action's name")
        self.setup.check_can_be_driven()
        learner = self._checked_learner(lead, "lead")
        available_actions = [self.world.action_name(pair) for pair in learner.open_pairs(learner.state)]
        if action not in available_actions:
            raise unknown("action", action, available_actions)
        setup = self.setup.driven(self.steps, self.world.actions.index(action))
        return self.adopt(setup, self.steps + 1)

    # Changing the setup.

    def tune(self, learner: int | None = None, *, from_now: bool = False, **settings: Value) -> Self:
        """Change `gamma`, `policy`, `behaviour`, or parameters (`lambda_` for λ) of one learner or of all.

        The same experience is replayed under the new values, unless they apply only `from_now`.
        """
        expect("from_now", from_now, bool, "True or False")
        if learner is not None:
            self._checked_learner(learner, "learner")
        return self.adopt(self.tuned(self.setup, settings, learner, from_now))

    def tuned(
        self, setup: Setup, settings: Mapping[str, Value], learner: int | None, from_now: bool
    ) -> Setup:
        """Return a copy of `setup` with these settings changed, from step 0 or from the lab's step.

        A method's parameter changes for this `learner`, or with None for every learner that has it.
        """
        step = self.steps if from_now else 0
        for keyword, value in settings.items():
            name = keyword.rstrip("_").replace("behavior", "behaviour")
            if name in SHARED_SETTINGS:
                setup = setup.changed(Change(step, name, value))
            else:
                for index in _learners_with_parameter(setup, name, learner):
                    setup = setup.changed(Change(step, name, value, index))
        return setup

    def set_method(self, learner: int, method: MethodArgument | None) -> Self:
        """Replace a learner, add one at the end, or with None remove one. A new one runs to this step."""
        if not callable(method):
            expect("method", method, str | None, "a method's name, a function, or None")
        is_addition = learner == len(self.learners) and method is not None
        if not is_addition:
            self._checked_learner(learner, "learner")
        spec = None if method is None else read_spec(method, {}, self.world, may_run=True)
        return self.adopt(self.setup.with_learner(learner, spec))

    def restart(self, seed: int | None = None) -> Self:
        """Start again from step 0, with the settings now in force, and optionally with another seed."""
        new_seed = self.setup.seed if seed is None else int(SEED.read(seed))
        return self.adopt(replace(self.now, seed=new_seed), 0)

    def learners_for(self, setup: Setup) -> list[Learner]:
        """Check another setup and return learners for it, without changing the lab.

        A present learner is reused if it starts out the same in that setup, so that its work is not lost.
        """
        setup.check()
        unused = list(self.learners)
        learners = []
        for index in range(len(setup.specs)):
            reusable = next((learner for learner in unused if learner.can_follow(setup, index)), None)
            if reusable is None:
                learners.append(Learner(setup, index, self.engine))
            else:
                unused.remove(reusable)
                learners.append(reusable)
        return learners

    def adopt(self, setup: Setup, step: int | None = None, learners: list[Learner] | None = None) -> Self:
        """Switch to this setup, and go to `step` in it, which by default is the current step.

        `learners` is the result of `learners_for(setup)`, if the caller already has it.
        """
        began = perf_counter()
        # This is the last call that can refuse the setup, so nothing is changed before it.
        learners = learners or self.learners_for(setup)
        for index, learner in enumerate(learners):
            learner.follow(setup, index)
        self.setup = setup
        self.learners = learners
        seconds_left = self.patience - (perf_counter() - began)
        return self._move_toward(self.steps if step is None else step, seconds_left)

    # Doing a long job in parts.

    @property
    def busy(self) -> bool:
        """Whether any learner has yet to reach the step or the episode that was asked for."""
        return self.finishing or any(learner.steps != self.steps for learner in self.learners)

    @property
    def finishing(self) -> bool:
        """Whether the lab is on its way to the end of an episode, and so does not yet know its last step."""
        return self._episode_goal is not None

    @property
    def progress(self) -> float:
        """The fraction of the current job that is done, from 0 to 1."""
        if goal := self._episode_goal:
            return goal.lead.episodes / max(goal.episodes, 1)
        fractions = [min(learner.steps / max(self.steps, 1), 1) for learner in self.learners]
        return sum(fractions) / len(fractions)

    def work(self, seconds: float = math.inf) -> bool:
        """Move the learners toward the lab's step for up to about this long. Return whether they arrived."""
        deadline = perf_counter() + seconds
        while True:
            # The lead goes further only when the others have caught up with it.
            if self._episode_goal and all(learner.steps == self.steps for learner in self._followers()):
                self._advance_lead(self._episode_goal, _end_of_turn(deadline))
            self._catch_up(self._followers(), _end_of_turn(deadline))
            if not self.shows_failures:
                self._raise_if_user_method_failed()
            if not self.busy:
                return True
            if perf_counter() > deadline:
                return False

    def stop(self) -> None:
        """Abandon the current job, and go to the step that every learner has reached."""
        slowest_step = min(learner.steps for learner in self.learners)
        self.go_to(min(self.steps, slowest_step))

    def _move_toward(self, step: int, seconds: float) -> Self:
        """Make this the lab's step, and move the learners toward it for at most about this long."""
        self.steps = min(int(STEPS.read(step)), self.setup.last_step)
        self._episode_goal = None
        self.work(seconds)
        return self

    def _followers(self) -> list[Learner]:
        """Return all the learners except any that is leading the lab to the end of an episode."""
        lead = self._episode_goal.lead if self._episode_goal else None
        return [learner for learner in self.learners if learner is not lead]

    def _advance_lead(self, goal: _EpisodeGoal, deadline: float) -> None:
        """Run the lead learner toward its number of episodes, and make the step it reaches the lab's step."""
        self._episode_goal = None  # If the learner raises an error, the goal is abandoned.
        try:
            has_finished = goal.lead.finish(goal.episodes, deadline)
        finally:
            self.steps = goal.lead.steps
        if not has_finished:
            self._episode_goal = goal

    def _catch_up(self, learners: list[Learner], deadline: float) -> None:
        """Move these learners toward the lab's step until the deadline, on threads where that is faster."""
        learners = sorted(learners, key=lambda learner: learner.steps)
        worth_a_thread = [
            learner
            for learner in learners
            if self.engine.is_compiled(learner.algorithm)
            and self.steps - learner.steps > MIN_STEPS_FOR_THREADS
        ]
        can_run_in_parallel = self.engine.cores > 1 and self.world.has_model and not self.setup.runs_python
        if can_run_in_parallel and len(worth_a_thread) > 1:
            with ThreadPoolExecutor(len(worth_a_thread)) as threads:
                list(threads.map(lambda learner: learner.seek(self.steps, deadline), worth_a_thread))

        for learner in learners:
            # The learner that is furthest behind always gets a turn, so that every call makes progress.
            is_furthest_behind = learner is learners[0]
            if is_furthest_behind or learner not in worth_a_thread or perf_counter() < deadline:
                learner.seek(self.steps, deadline)

    def _raise_if_user_method_failed(self) -> None:
        for learner in self.learners:
            if failure := learner.failure:
                raise InputError(failure.message)

    def _checked_learner(self, index: int, argument_name: str) -> Learner:
        """Return the learner at this index, or raise an InputError that names the caller's argument."""
        expect(argument_name, index, Integral, "a learner's place in the list, from 0")
        if not 0 <= index < len(self.learners):
            raise InputError(f"{argument_name} must be from 0 to {len(self.learners) - 1}, not {index}.")
        return self.learners[index]


def _end_of_turn(deadline: float) -> float:
    """Return the time at which a turn that starts now ends, which is no later than the deadline."""
    return min(deadline, perf_counter() + TURN_SECONDS)


def _learners_with_parameter(setup: Setup, name: str, learner: int | None) -> list[int]:
    """Return the indices of the learners that take this parameter, or raise InputError if none does.

    If a `learner` is given, only that one is considered.
    """
    considered = range(len(setup.specs)) if learner is None else [learner]
    indices = [index for index in considered if setup.specs[index].accepts(name)]
    if not indices:
        parameters = [parameter for index in considered for parameter in setup.specs[index].settings]
        raise unknown("setting", name, dict.fromkeys([*SHARED_SETTINGS, *parameters]))
    return indices
