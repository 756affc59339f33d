"""The lab: learners kept in step with a recipe."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from numpy.typing import NDArray

from tdlab.engine.engine import Engine
from tdlab.envs.world import Floats, World
from tdlab.errors import InputError, expect, unknown
from tdlab.lab.learner import Learner
from tdlab.lab.log import log_columns
from tdlab.lab.opening import open_setup
from tdlab.lab.saving import save_lab
from tdlab.lab.setup import EPISODES, SEED, SHARED, STEPS, Change, Setup, check_episodes_end
from tdlab.lab.spec import MethodArgument, read_spec
from tdlab.options import Value

FAR = 50_000  # steps; from here on, a thread for each learner pays


class Lab:
    """One or more learners in one world, all at the same step. `tdlab.Lab` adds a notebook's display."""

    def __init__(
        self,
        world: object = None,
        methods: MethodArgument | Sequence[MethodArgument] | None = None,
        *,
        engine: Engine | None = None,
        **settings: Any,
    ) -> None:
        expect("engine", engine, Engine | None, "an Engine")
        self.engine = engine or Engine()
        self.steps = 0
        self.learners: list[Learner] = []
        # With a number of seconds here, a move returns after that long, and `work` finishes it.
        self.patience = math.inf
        self.shows_failures = False  # if so, a user's function that fails only stops learning
        self._finishing: tuple[Learner, int] | None = None
        self.adopt(world if isinstance(world, Setup) else open_setup(world, methods, **settings)[0])

    def __repr__(self) -> str:
        now, learners = self.now, "".join(f"\n  {learner!r}" for learner in self.learners)
        policy = "" if now.all_control else f", policy {now.policy}"
        settings = f"{policy}, gamma {now.gamma:g}, seed {now.seed}"
        return f"<Lab on {self.world.name} at step {self.steps:,}{settings}{learners}>"

    def updates(self) -> dict[str, NDArray[Any]]:
        """Every update so far, as columns that `pandas.DataFrame` takes."""
        return log_columns(self.learners)

    @property
    def world(self) -> World:
        return self.setup.world

    @property
    def now(self) -> Setup:
        """The settings in force at this step."""
        return self.setup.at(self.steps)

    @property
    def true_values(self) -> Floats:
        """The exact values that the first learner aims at."""
        return self.learners[0].true_values

    def step(self, count: int = 1) -> Self:
        expect("count", count, Real, "a whole number")
        return self.go_to(max(self.steps + count, 0))

    def back(self, count: int = 1) -> Self:
        expect("count", count, Real, "a whole number")
        return self.step(-count)

    def go_to(self, step: int) -> Self:
        return self._head_for(step, self.patience)

    def _head_for(self, step: int, seconds: float) -> Self:
        self.steps, self._finishing = min(int(STEPS.read(step)), self.setup.last_step), None
        self.work(seconds)
        return self

    def run(self, *, episodes: int | None = None, steps: int | None = None, lead: int = 0) -> Self:
        """Go on for this many more steps, or until learner `lead` has finished this many more episodes."""
        if (episodes is None) == (steps is None):
            raise InputError("Give either episodes or steps.")
        if steps is not None:
            return self.step(int(STEPS.read(steps)))
        count = int(EPISODES.read(episodes))
        return self.go_to_episode(self._learner(lead, "lead").episodes + count, lead) if count else self

    def finish_episode(self, lead: int = 0) -> Self:
        """Go to the end of the episode in hand."""
        return self.run(episodes=1, lead=lead)

    def go_to_episode(self, episodes: int, lead: int = 0) -> Self:
        """Go to the step at which learner `lead` has finished this many episodes."""
        learner, recording = self._learner(lead, "lead"), self.setup.recording
        episodes = int(EPISODES.read(episodes))
        episodes = min(episodes, recording.episodes) if recording else episodes
        if episodes > learner.episodes:
            check_episodes_end(self.setup, learner.spec, self.steps)
        learner.rewind_to_episode(episodes)
        self._finishing = (learner, episodes)
        self.work(self.patience)
        return self

    def drive(self, action: str, *, lead: int = 0) -> Self:
        """Take one step with this action, whatever the policy says. It must be open to learner `lead`."""
        self.work()
        expect("action", action, str, "an action's name")
        world = self.world
        replace(self.setup, moves=((0, 0),)).check()
        learner = self._learner(lead, "lead")
        names = [world.action_name(pair) for pair in learner.open_pairs(learner.state)]
        if action not in names:
            raise unknown("action", action, names)
        return self.adopt(self.setup.driven(self.steps, world.actions.index(action)), self.steps + 1)

    def save(self, path: str | Path) -> None:
        """Write the recipe, world and all, for `open_lab` or `tdlab open`."""
        expect("path", path, str | PathLike, "a file's name")
        save_lab(self.setup, self.steps, Path(path))

    def tune(self, learner: int | None = None, *, from_now: bool = False, **settings: Value) -> Self:
        """Change `gamma`, `policy`, `behaviour`, or parameters (`lambda_` for λ) of one learner or of all.

        The same experience is replayed under the new values, unless they apply only `from_now`.
        """
        expect("from_now", from_now, bool, "True or False")
        if learner is not None:
            self._learner(learner, "learner")
        return self.adopt(self.tuned(self.setup, settings, learner, from_now))

    def tuned(
        self, setup: Setup, settings: Mapping[str, Value], learner: int | None, from_now: bool
    ) -> Setup:
        step = self.steps if from_now else 0
        for key, value in settings.items():
            name = key.rstrip("_").replace("behavior", "behaviour")
            owners: Sequence[int | None] = [None]
            if name not in SHARED:
                owners = [
                    i for i, spec in enumerate(setup.specs) if spec.accepts(name) and learner in (i, None)
                ]
                if not owners:
                    specs = setup.specs if learner is None else [setup.specs[learner]]
                    known = [*SHARED, *(setting for spec in specs for setting in spec.settings)]
                    raise unknown("setting", name, dict.fromkeys(known))
            for owner in owners:
                setup = setup.changed(Change(step, name, value, owner))
        return setup

    def set_method(self, learner: int, method: MethodArgument | None) -> Self:
        """Replace a learner, add one at the end, or with None remove one. A newcomer catches up."""
        if not callable(method):
            expect("method", method, str | None, "a method's name, a function, or None")
        if learner != len(self.learners) or method is None:
            self._learner(learner, "learner")
        return self.adopt(
            self.setup.with_learner(
                learner, None if method is None else read_spec(method, {}, self.world, may_run=True)
            )
        )

    def restart(self, seed: int | None = None) -> Self:
        """Start again from step 0, with the settings now in force."""
        return self.adopt(
            replace(self.now, seed=self.setup.seed if seed is None else int(SEED.read(seed))), 0
        )

    def learners_for(self, setup: Setup) -> list[Learner]:
        """Its own where they start out as this recipe's do, and else new ones. Nothing changes yet."""
        setup.check()
        spare, learners = list(self.learners), []
        for index in range(len(setup.specs)):
            heir = next((learner for learner in spare if learner.can_follow(setup, index)), None)
            spare = [learner for learner in spare if learner is not heir]
            learners.append(heir or Learner(setup, index, self.engine))
        return learners

    def adopt(self, setup: Setup, step: int | None = None, learners: list[Learner] | None = None) -> Self:
        """Become the lab of this recipe, reusing whatever it shares with the present one."""
        began = perf_counter()
        learners = learners or self.learners_for(setup)
        for index, learner in enumerate(learners):  # only now, when nothing can be refused any more
            learner.follow(setup, index)
        self.setup, self.learners = setup, learners
        return self._head_for(self.steps if step is None else step, self.patience - (perf_counter() - began))

    @property
    def busy(self) -> bool:
        return self._finishing is not None or any(learner.steps != self.steps for learner in self.learners)

    @property
    def finishing(self) -> bool:
        """Whether it is on its way to the end of an episode, and so does not yet know its step."""
        return self._finishing is not None

    @property
    def progress(self) -> float:
        """How much of the work in hand is done, from 0 to 1."""
        if self._finishing:
            return self._finishing[0].episodes / max(self._finishing[1], 1)
        return sum(min(learner.steps / max(self.steps, 1), 1) for learner in self.learners) / len(
            self.learners
        )

    def work(self, seconds: float = math.inf) -> bool:
        """Bring the learners to the lab's step, for at most about this long. True when they are there."""
        deadline = perf_counter() + seconds
        while True:
            if self._finishing and all(
                x.steps == self.steps for x in self.learners if x is not self._finishing[0]
            ):
                (lead, episodes), self._finishing = self._finishing, None
                try:
                    if not lead.finish(episodes, min(deadline, perf_counter() + 0.05)):
                        self._finishing = (lead, episodes)
                finally:
                    self.steps = lead.steps
            lead_now = self._finishing[0] if self._finishing else None
            self._catch_up(
                [x for x in self.learners if x is not lead_now], min(deadline, perf_counter() + 0.05)
            )
            for failure in () if self.shows_failures else filter(None, (x.failure for x in self.learners)):
                raise InputError(failure.message)
            if not self.busy or perf_counter() > deadline:
                return not self.busy

    def _learner(self, index: int, name: str) -> Learner:
        expect(name, index, Integral, "a learner's place in the list, from 0")
        if not 0 <= index < len(self.learners):
            raise InputError(f"{name} must be from 0 to {len(self.learners) - 1}, not {index}.")
        return self.learners[index]

    def _catch_up(self, learners: list[Learner], deadline: float) -> None:
        learners.sort(key=lambda learner: learner.steps)
        far = [x for x in learners if self.engine.is_compiled(x.algorithm) and self.steps - x.steps > FAR]
        if len(far) > 1 and self.engine.cores > 1 and self.world.has_model and not self.setup.runs_python:
            with ThreadPoolExecutor(len(far)) as threads:
                list(threads.map(lambda learner: learner.seek(self.steps, deadline), far))
        for learner in learners:
            if learner not in far or perf_counter() < deadline or learner is learners[0]:
                learner.seek(self.steps, deadline)

    def stop(self) -> None:
        """Give up the work in hand, at the step that all learners have reached."""
        self.go_to(min(self.steps, *(learner.steps for learner in self.learners)))
