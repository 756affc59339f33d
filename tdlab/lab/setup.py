"""The recipe of a lab: what it starts from, and what is done to it along the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import Unmodelled
from tdlab.envs.loading import load_world
from tdlab.envs.recording import Recording
from tdlab.envs.world import Floats, World
from tdlab.errors import EndlessError, InputError, quote
from tdlab.lab.off_policy import check_behaviour
from tdlab.lab.spec import MethodArgument, Spec, read_spec
from tdlab.lab.step_sizes import as_a_suggestion, with_default_step_sizes
from tdlab.learning.first_estimates import FirstEstimates, place_of, read_init
from tdlab.learning.live_feed import LiveFeed
from tdlab.learning.method import Algorithm
from tdlab.learning.observations import observations_of
from tdlab.learning.parameters import ALPHA, FEATURES
from tdlab.learning.policies import Policy, read_policy
from tdlab.learning.recorded_feed import RecordedFeed
from tdlab.learning.task import Task, task_for
from tdlab.learning.workspace import Feed, Measuring, Workspace
from tdlab.options import Option, Value
from tdlab.user_methods.method import UserMethod

LAST_STEP = 10**12
GAMMA = Option("gamma", 1.0, "discount: what a reward one step later is worth", 0, 1, symbol="γ")
SEED = Option("seed", 0, "picks the experience", 0, 2**32 - 1, whole=True)
MAX_STEPS = Option("max-steps", "none", "cut an episode at this length", 1, whole=True, words=("none",))
WEIGHTING = Option("weighting", "even", "of the states in the error", words=("even", "visits"))
SHARED = ("gamma", "policy", "behaviour")  # the settings that can change for all learners at once
ON_POLICY = "none"
STEPS = Option("steps", 0, "transitions", 0, LAST_STEP, whole=True)
EPISODES = Option("episodes", 0, "episodes", 0, LAST_STEP, whole=True)


class Change(NamedTuple):
    """From `step` on, `name` is `value`: gamma, the policy, the behaviour, or a parameter of one learner."""

    step: int
    name: str
    value: Value
    learner: int | None = None


class Phase(NamedTuple):
    """What one learner does from `step` on."""

    step: int
    policy: Policy | None
    gamma: float
    spec: Spec
    behaviour: Policy | None

    def task(self, world: World) -> Task:
        return task_for(world, self.policy, self.gamma, self.behaviour)


@dataclass(frozen=True)
class Setup:
    world: World
    policy: Policy
    gamma: float
    specs: tuple[Spec, ...]
    seed: int = 0
    init: FirstEstimates = FirstEstimates()  # noqa: RUF009 (it is frozen)
    max_steps: int | None = None
    changes: tuple[Change, ...] = ()
    moves: tuple[tuple[int, int], ...] = ()  # a driven action, after this many steps
    recording: Recording | None = None  # the experience, in place of a sampler
    init_policy: Policy | None = None  # with init `true`, control starts from its values, not the optimal
    behaviour: Policy | None = None  # the policy that is followed, if it is not the one evaluated
    weighting: str = "even"

    @property
    def any_control(self) -> bool:
        return any(spec.method.purpose.chooses_actions for spec in self.specs)

    @property
    def all_control(self) -> bool:
        """If so, no learner follows the policy."""
        return all(spec.method.purpose.chooses_actions for spec in self.specs)

    @property
    def user_methods(self) -> list[UserMethod]:
        return [spec.method for spec in self.specs if isinstance(spec.method, UserMethod)]

    @property
    def runs_python(self) -> bool:
        """Whether a method is the user's own, which threads would only slow down."""
        return bool(self.user_methods)

    @property
    def last_step(self) -> int:
        return len(self.recording) if self.recording else LAST_STEP

    @property
    def note(self) -> str:
        """How its files were read."""
        return " ".join(filter(None, (self.world.note, self.recording.note if self.recording else "")))

    def action_name(self, pair: int) -> str:
        """Nothing, if the recording does not say."""
        return "" if self.recording and not self.recording.has_actions else self.world.action_name(pair)

    def check(self) -> None:
        recording, acting = (
            self.recording,
            [
                spec.method
                for spec in self.specs
                if spec.method.purpose.chooses_actions and not spec.method.schedule.uses_model
            ],
        )
        if recording and acting and not (recording.has_actions and len(self.world.actions) > 1):
            raise InputError(
                f"{acting[0].name} learns about actions, and these episodes do not give a choice of them."
            )
        if recording and (self.max_steps or self.moves):
            raise InputError("Recorded episodes cannot be cut short or driven.")
        for step in sorted({0, *(change.step for change in self.changes)}):
            now = self.at(step)
            for spec in now.specs:
                spec.check(self.world)
            if now.behaviour:
                check_behaviour(now.task(), now.specs, recording)

    def solved(self) -> Setup:
        """Checked, and with its exact answers worked out: the slow part of taking it up."""
        self.check()
        for index in range(len(self.specs)):
            for phase in self.phases(index):
                phase.task(self.world).solved(
                    by_visits=self.weighting == "visits" or phase.spec.features != "table"
                )
        return self

    def task(self, spec: Spec | None = None) -> Task:
        """What a learner has to learn, before any change."""
        return task_for(
            self.world,
            None if spec and spec.method.purpose.chooses_actions else self.policy,
            self.gamma,
            self.behaviour,
        )

    def is_off_policy(self, index: int) -> bool:
        """Return whether this learner may need importance-sampling ratios, at any step."""
        has_behaviour = self.behaviour or any(change.name == "behaviour" for change in self.changes)
        return bool(has_behaviour and self.specs[index].ratio)

    def algorithm(self, index: int) -> Algorithm:
        """Return the algorithm that this learner starts with."""
        spec = self.specs[index]
        is_off_policy = self.is_off_policy(index)
        rule = spec.tuning(self.gamma, is_off_policy).rule
        return spec.method.algorithm(rule, spec.features != "table", is_off_policy)

    @property
    def algorithms(self) -> list[Algorithm]:
        return [self.algorithm(index) for index in range(len(self.specs))]

    def workspace(self, index: int, spec: Spec, task: Task, measuring: Measuring | None = None) -> Workspace:
        """Return a new workspace for learner `index`. A sweep passes its own `spec` or `task`."""
        is_off_policy = self.is_off_policy(index)
        return Workspace(
            spec.method,
            task,
            spec.tuning(task.gamma, is_off_policy),
            seed=self.seed,
            first_weights=self._first_weights(spec, task),
            basis=spec.basis(self.world),
            is_off_policy=is_off_policy,
            scores_by_visits=self.weighting == "visits",
            max_steps=self.max_steps,
            feed=self._new_feed(),
            measuring=measuring,
        )

    def _first_weights(self, spec: Spec, task: Task) -> Floats:
        """Return the weights that a learner starts from, which for a table are its first estimates."""
        world = self.world
        method = spec.method
        if spec.features == "own" and world.description.weights and self.init == read_init(world):
            return np.array(world.description.weights)

        if task.policy is None and self.init.rest == "true":
            task = task_for(world, self.init_policy, task.gamma)
        observations = observations_of(world, sees_real_states=method.schedule.uses_model)
        estimates = self.init.of_entries(task, method.estimates, observations)
        if basis := spec.basis(world):
            return basis.weights_for(estimates[observations.state])
        if not (method.is_built_in or method.estimates.are_per_action):
            estimates[~world.nonterminal] = 0.0  # A user's function is promised zeros at terminal states.
        return estimates

    def _new_feed(self) -> Feed | None:
        """Return the source of experience, if that is not the world's table."""
        if self.recording:
            return RecordedFeed(self.recording)
        if isinstance(self.world.description, Unmodelled):
            return LiveFeed(self.world, self.world.description)
        return None

    def check_init_is_used(self) -> None:
        pairs = [name for name, _ in self.init.named if place_of(self.world, name)[1] is not None]
        if pairs and not any(spec.method.estimates.are_per_action for spec in self.specs):
            raise InputError(
                f"init gives {quote(pairs[0])} a value, but no method here learns about actions."
            )

    @property
    def endless(self) -> bool:
        """Whether an episode may go on for ever, so that progress is counted in steps."""
        return not (self.max_steps or self.recording) and any(
            self.task(spec).trap is not None for spec in self.specs
        )

    def at(self, step: int) -> Setup:
        """The settings in force after `step` steps, as a setup with no history."""
        setup = replace(self, changes=(), moves=())
        for change in self.changes:
            if change.step <= step:
                setup = setup._with(change)
        return setup

    def phases(self, learner: int) -> tuple[Phase, ...]:
        setup, phases = self, {}
        for change in (None, *self.changes):
            setup = setup._with(change) if change else setup
            spec, step = setup.specs[learner], change.step if change else 0
            policy, behaviour = (
                (None, None) if spec.method.purpose.chooses_actions else (setup.policy, setup.behaviour)
            )
            phases[step] = Phase(step, policy, setup.gamma, spec, behaviour)
        found = list(phases.values())
        return tuple(phase for i, phase in enumerate(found) if i == 0 or phase[1:] != found[i - 1][1:])

    def changed(self, change: Change) -> Setup:
        """With this change, in place of any to the same setting from its step on."""
        applied = self._with(change)  # checks the value
        if change.step and change.name in (option.name for option in FEATURES):
            raise InputError(
                f"{change.name} cannot change from now on, since other features need other weights."
            )
        same = (change.name, change.learner)
        kept = [c for c in self.changes if (c.name, c.learner) != same or c.step < change.step]
        if change.step == 0:
            return replace(applied, changes=tuple(kept))
        return replace(self, changes=tuple(sorted([*kept, change], key=lambda c: c.step)))

    def with_learner(self, index: int, spec: Spec | None) -> Setup:
        """With this learner replaced, added at the end, or (given None) removed."""
        specs = (
            *self.specs[:index],
            *([with_default_step_sizes(spec.in_world(self.world), self.world)] if spec else []),
            *self.specs[index + 1 :],
        )
        if not specs:
            raise InputError("A lab needs at least one learner.")
        changes = [
            c._replace(learner=c.learner - 1)
            if spec is None and c.learner is not None and c.learner > index
            else c
            for c in self.changes
            if c.learner != index
        ]
        return replace(self, specs=specs, changes=tuple(changes))

    def with_method(self, index: int, spec: Spec) -> Setup:
        """With a new version of this learner's method, keeping those of its changes that still apply."""
        kept = (c for c in self.changes if c.learner != index or c.name in spec.settings)
        return replace(self.with_learner(index, spec), changes=tuple(kept))

    def only(self, index: int) -> Setup:
        """With just this learner."""
        own = [c._replace(learner=c.learner and 0) for c in self.changes if c.learner in (None, index)]
        return replace(self, specs=(self.specs[index],), changes=tuple(own))

    def driven(self, step: int, action: int) -> Setup:
        """With this action after `step` steps. Going another way than before drops all that came later."""
        if (step, action) in self.moves:
            return self
        moves = (*(move for move in self.moves if move[0] < step), (step, action))
        return replace(self, moves=moves, changes=tuple(c for c in self.changes if c.step <= step))

    def _with(self, change: Change) -> Setup:
        if change.learner is not None:
            specs = list(self.specs)
            tuned = specs[change.learner].with_settings({change.name: change.value})
            if change.name in (option.name for option in FEATURES):
                tuned = with_default_step_sizes(tuned, self.world)
            specs[change.learner] = tuned
            return replace(self, specs=tuple(specs))
        if change.name == "gamma":
            return replace(self, gamma=float(GAMMA.read(change.value)))
        if change.name == "behaviour":
            return replace(self, behaviour=read_behaviour(self.world, str(change.value or ON_POLICY)))
        return replace(self, policy=read_policy(self.world, str(change.value)))


def read_behaviour(world: World, text: str) -> Policy | None:
    on_policy = not text.strip() or (text.strip().lower() == ON_POLICY and ON_POLICY not in world.actions)
    return None if on_policy else read_policy(world, text)


def make_setup(
    world: str | Path | World = "gridworld",
    methods: str | Sequence[MethodArgument] | None = None,
    *,
    options: Mapping[str, object] | None = None,
    policy: str | None = None,
    behaviour: str | None = None,
    gamma: float | str | None = None,
    seed: int | str = 0,
    init: object = None,
    max_steps: int | str | None = None,
    alpha: float | str | None = None,
    weighting: str = "even",
    may_run: bool = False,
) -> Setup:
    """A checked setup, from values as the command line takes them. The world supplies the defaults.

    Only if it `may_run` them can its methods be Python files.
    """
    if not isinstance(world, World):
        world = load_world(world, options)
    defaults = world.description
    shared = {} if alpha is None else {"alpha": ALPHA.read(alpha)}
    names = [methods] if isinstance(methods, str) else methods or defaults.methods
    if not names:
        raise InputError(f"{world.name} lists no methods. Name one with -m, or in its methods.")
    specs = [read_spec(name, shared, world, may_run) for name in names]
    if not methods:  # --alpha gives way to a value given with -m, but not to a world's suggestion
        specs = [as_a_suggestion(spec, world) for spec in specs]
        specs = [spec.with_settings(shared) if "alpha" in spec.settings else spec for spec in specs]
    limit = MAX_STEPS.read(world.max_steps if max_steps is None else max_steps)
    return Setup(
        world=world,
        policy=read_policy(world, defaults.policy if policy is None else policy),
        gamma=float(GAMMA.read(defaults.gamma if gamma is None else gamma)),
        specs=tuple(with_default_step_sizes(spec, world) for spec in specs),
        seed=int(SEED.read(seed)),
        init=read_init(world, init),
        max_steps=None if limit == "none" else int(limit),
        behaviour=read_behaviour(world, defaults.behaviour if behaviour is None else behaviour),
        weighting=str(WEIGHTING.read(weighting)),
    )


def check_episodes_end(setup: Setup, spec: Spec, step: int = 0) -> None:
    """Refuse to wait for the end of an episode that may have none."""
    now = setup.at(step)
    trap = now.task(spec).trap
    if trap is not None and not (setup.max_steps or setup.recording):
        who = (
            "the agent"
            if spec.method.purpose.chooses_actions
            else f"the policy {quote((now.behaviour or now.policy).name)}"
        )
        raise EndlessError(
            f"An episode may never finish: from {now.world.label(trap)}, {who} cannot reach an end."
        )
