"""A lab's setup, which holds its first settings and everything that the user does to it later."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import Unmodelled
from tdlab.envs.loading import load_world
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
from tdlab.learning.recorded_program import RECORDED_TABLES, RecordedTable
from tdlab.learning.task import Task, task_for
from tdlab.learning.workspace import Feed, Measuring, Workspace
from tdlab.options import Option, Value
lazy from tdlab.envs.recording import Recording
lazy from tdlab.envs.recording.program import RecordedProgram
lazy from tdlab.user_methods.method import UserMethod

LAST_STEP = 10**12
GAMMA = Option("gamma", 1.0, "discount: what a reward one step later is worth", 0, 1, symbol="γ")
SEED = Option("seed", 0, "picks the experience", 0, 2**32 - 1, whole=True)
MAX_STEPS = Option("max-steps", "none", "cut an episode at this length", 1, whole=True, words=("none",))
WEIGHTING = Option("weighting", "even", "of the states in the error", words=("even", "visits"))
STEPS = Option("steps", 0, "transitions", 0, LAST_STEP, whole=True)
EPISODES = Option("episodes", 0, "episodes", 0, LAST_STEP, whole=True)

SHARED_SETTINGS = ("gamma", "policy", "behaviour")  # These change for all the learners at once.
ON_POLICY = "none"  # As the name of a behaviour policy, this means that there is no separate one.
CANNOT_ALTER_RECORDING = "Recorded episodes cannot be cut short or driven."


class Change(NamedTuple):
    """A setting's new value from `step` on. `learner` is None for one of the SHARED_SETTINGS."""

    step: int
    name: str
    value: Value
    learner: int | None = None

    @property
    def alters_features(self) -> bool:
        return any(option.name == self.name for option in FEATURES)


class Phase(NamedTuple):
    """The settings that one learner has from `step` on. A control method has no policy or behaviour."""

    step: int
    policy: Policy | None
    gamma: float
    spec: Spec
    behaviour: Policy | None

    def task(self, world: World) -> Task:
        return task_for(world, self.policy, self.gamma, self.behaviour)

    def has_same_settings(self, other: Phase) -> bool:
        return self._replace(step=other.step) == other


@dataclass(frozen=True)
class Setup:
    """Everything that determines a lab. The fields give the settings at step 0, before any `changes`."""

    world: World
    policy: Policy
    gamma: float
    specs: tuple[Spec, ...]  # one for each learner
    seed: int = 0
    init: FirstEstimates = FirstEstimates()  # noqa: RUF009 (it is frozen)
    max_steps: int | None = None  # the length at which an episode is truncated
    changes: tuple[Change, ...] = ()  # in order of step
    moves: tuple[tuple[int, int], ...] = ()  # (steps taken before, action) for each action the user drove
    recording: Recording | None = None  # episodes to learn from, in place of sampled ones
    init_policy: Policy | None = None  # With init `true`, control starts from its values, not the optimal.
    behaviour: Policy | None = None  # the policy that is followed, if it is not the one evaluated
    weighting: str = "even"  # how the states are weighted in the RMS error

    @property
    def any_control(self) -> bool:
        """Whether any learner chooses its own actions."""
        return any(spec.method.purpose.chooses_actions for spec in self.specs)

    @property
    def all_control(self) -> bool:
        """Whether every learner chooses its own actions, so that none follows the policy."""
        return all(spec.method.purpose.chooses_actions for spec in self.specs)

    @property
    def user_methods(self) -> list[UserMethod]:
        """The methods that a user wrote."""
        return [spec.method for spec in self.specs if isinstance(spec.method, UserMethod)]

    @property
    def runs_python(self) -> bool:
        """Whether any method calls a user's Python function, which threads would only slow down."""
        return bool(self.user_methods)

    @property
    def has_own_panel(self) -> bool:
        """Whether any learner is a user's function or a program's table, and so may have a twin."""
        return not all(spec.method.is_built_in for spec in self.specs)

    @property
    def program(self) -> RecordedProgram | None:
        """The watched program whose steps are replayed, if there is one."""
        return self.recording.program if self.recording else None

    @property
    def last_step(self) -> int:
        """The furthest step that a lab can reach."""
        return len(self.recording) if self.recording else LAST_STEP

    @property
    def endless(self) -> bool:
        """Whether an episode may go on for ever, so that progress must be counted in steps."""
        if self.max_steps or self.recording:
            return False
        return any(self.task(spec).trap is not None for spec in self.specs)

    @property
    def note(self) -> str:
        """A message for the user about how the files of the world and the episodes were interpreted."""
        notes = [self.world.note]
        if self.recording:
            notes.append(self.recording.note)
        return " ".join(note for note in notes if note)

    def action_name(self, pair: int) -> str:
        """Return the name of a state-action pair's action, or "" if recorded episodes give no actions."""
        if self.recording and not self.recording.has_actions:
            return ""
        return self.world.action_name(pair)

    # Checking.

    def check(self) -> None:
        """Raise InputError unless the methods, world, policies and episodes fit together at every step."""
        self._check_recorded_tables()
        if self.recording:
            self._check_recording(self.recording)
        steps_with_new_settings = {0, *(change.step for change in self.changes)}
        for step in sorted(steps_with_new_settings):
            in_force = self.at(step)
            for spec in in_force.specs:
                spec.check(self.world)
            if in_force.behaviour:
                check_behaviour(in_force.task(), in_force.specs, self.recording)

    def _check_recorded_tables(self) -> None:
        recorded = RECORDED_TABLES[self.program.per_action] if self.program else None
        for spec in self.specs:
            if isinstance(spec.method, RecordedTable) and spec.method is not recorded:
                raise InputError(
                    f"{spec.method.title} exists only on the steps that the program took. "
                    "Remove its panel first."
                )

    def _check_recording(self, recording: Recording) -> None:
        """Raise InputError unless every learner can learn from these episodes, exactly as they are."""
        offers_choice_of_actions = recording.has_actions and len(self.world.actions) > 1
        for spec in self.specs:
            method = spec.method
            needs_actions = method.purpose.chooses_actions and not method.schedule.uses_model
            if needs_actions and not offers_choice_of_actions:
                raise InputError(
                    f"{method.name} learns about actions, and these episodes do not give a choice of them."
                )
        if self.max_steps or self.moves:
            raise InputError(CANNOT_ALTER_RECORDING)

    def check_can_be_driven(self) -> None:
        """Raise InputError if the user cannot choose an action, because the experience is recorded."""
        if self.recording:
            raise InputError(CANNOT_ALTER_RECORDING)

    def check_init_is_used(self) -> None:
        """Raise InputError if `init` gives a value to an action, but no learner estimates action values."""
        named_actions = []
        for name, _ in self.init.named:
            _state, action = place_of(self.world, name)
            if action is not None:
                named_actions.append(name)
        if named_actions and not any(spec.method.estimates.are_per_action for spec in self.specs):
            raise InputError(
                f"init gives {quote(named_actions[0])} a value, but no method here learns about actions."
            )

    def solved(self) -> Setup:
        """Check the setup, compute and cache its exact values, and return it.

        That is the slow part of opening a lab, so a caller may want to do it on another thread first.
        """
        self.check()
        for index in range(len(self.specs)):
            for phase in self.phases(index):
                needs_visit_shares = self.weighting == "visits" or phase.spec.features != "table"
                phase.task(self.world).solved(by_visits=needs_visit_shares)
        return self

    # What a learner starts with.

    def task(self, spec: Spec | None = None) -> Task:
        """Return the task at step 0: to evaluate the policy, or for a control method to find the best one."""
        is_control = spec is not None and spec.method.purpose.chooses_actions
        policy = None if is_control else self.policy
        return task_for(self.world, policy, self.gamma, self.behaviour)

    def is_off_policy(self, index: int) -> bool:
        """Return whether this learner may need importance-sampling ratios, at any step."""
        has_behaviour = self.behaviour or any(change.name == "behaviour" for change in self.changes)
        return bool(has_behaviour and self.specs[index].ratio)

    def algorithm(self, index: int) -> Algorithm:
        """Return the algorithm that this learner starts with."""
        spec = self.specs[index]
        is_off_policy = self.is_off_policy(index)
        has_features = spec.features != "table"
        rule = spec.tuning(self.gamma, is_off_policy).rule
        return spec.method.algorithm(rule, has_features, is_off_policy)

    @property
    def algorithms(self) -> list[Algorithm]:
        """The algorithm that each learner starts with."""
        return [self.algorithm(index) for index in range(len(self.specs))]

    def workspace(self, index: int, spec: Spec, task: Task, measuring: Measuring | None = None) -> Workspace:
        """Return a new workspace for learner `index`. A parameter sweep varies the `spec` or the `task`."""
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
            program=self.program,
            measuring=measuring,
        )

    def _first_weights(self, spec: Spec, task: Task) -> Floats:
        """Return the weights that a learner starts from, which for a table are its first estimates."""
        world = self.world
        method = spec.method
        if spec.features == "own" and world.description.weights and self.init == read_init(world):
            # The world supplies both the features and their first weights, and the user has not set others.
            return np.array(world.description.weights)

        if task.policy is None and self.init.rest == "true":
            task = task_for(world, self.init_policy, task.gamma)
        observations = observations_of(world, sees_real_states=method.schedule.uses_model)
        estimates = self.init.of_entries(task, method.estimates, observations)
        program = self.program
        if program and program.per_action == method.estimates.are_per_action:
            has_programs_init = self.init == FirstEstimates(program.common_first_estimate)
            if has_programs_init or isinstance(method, RecordedTable):
                estimates = program.first.copy()
        if basis := spec.basis(world):
            return basis.weights_for(estimates[observations.state])
        if not (method.is_built_in or method.estimates.are_per_action):
            estimates[~world.nonterminal] = 0.0  # A user's function is promised zeros at terminal states.
        return estimates

    def _new_feed(self) -> Feed | None:
        """Return the source of experience, or None if it is sampled from the world's table."""
        if self.recording:
            return RecordedFeed(self.recording)
        if isinstance(self.world.description, Unmodelled):
            return LiveFeed(self.world, self.world.description)
        return None

    # The settings at later steps.

    def at(self, step: int) -> Setup:
        """Return the settings in force after `step` steps, as a setup with no changes or driven moves."""
        setup = replace(self, changes=(), moves=())
        for change in self.changes:
            if change.step <= step:
                setup = setup._apply(change)
        return setup

    def phases(self, learner: int) -> tuple[Phase, ...]:
        """Return this learner's settings at step 0, and at each later step at which they change."""
        setup = self
        phase_by_step = {0: setup._phase(learner, 0)}
        for change in self.changes:
            setup = setup._apply(change)
            phase_by_step[change.step] = setup._phase(learner, change.step)

        phases: list[Phase] = []
        for phase in phase_by_step.values():
            if not phases or not phase.has_same_settings(phases[-1]):
                phases.append(phase)
        return tuple(phases)

    def _phase(self, learner: int, step: int) -> Phase:
        """Return the settings that this setup's fields give a learner, as a phase that begins at `step`."""
        spec = self.specs[learner]
        if spec.method.purpose.chooses_actions:
            return Phase(step, policy=None, gamma=self.gamma, spec=spec, behaviour=None)
        return Phase(step, self.policy, self.gamma, spec, self.behaviour)

    def _apply(self, change: Change) -> Setup:
        """Return a copy with the changed setting in its fields. An invalid value raises InputError."""
        if change.learner is not None:
            spec = self.specs[change.learner].with_settings({change.name: change.value})
            if change.alters_features:
                spec = with_default_step_sizes(spec, self.world)
            specs = list(self.specs)
            specs[change.learner] = spec
            return replace(self, specs=tuple(specs))
        if change.name == "gamma":
            return replace(self, gamma=float(GAMMA.read(change.value)))
        if change.name == "behaviour":
            return replace(self, behaviour=read_behaviour(self.world, str(change.value or ON_POLICY)))
        return replace(self, policy=read_policy(self.world, str(change.value)))

    # Making other setups from this one.

    def changed(self, change: Change) -> Setup:
        """Return a copy with this change. It replaces any changes of the same setting from its step on."""
        changed_from_start = self._apply(change)  # This also checks the value.
        if change.step and change.alters_features:
            raise InputError(
                f"{change.name} cannot change from now on, since other features need other weights."
            )

        remaining = []
        for other in self.changes:
            is_same_setting = other.name == change.name and other.learner == change.learner
            if not is_same_setting or other.step < change.step:
                remaining.append(other)

        if change.step == 0:
            return replace(changed_from_start, changes=tuple(remaining))
        changes = sorted([*remaining, change], key=attrgetter("step"))
        return replace(self, changes=tuple(changes))

    def with_learner(self, index: int, spec: Spec | None) -> Setup:
        """Return a copy with this learner replaced, added at the end, or (if `spec` is None) removed."""
        if spec is None:
            return self._without_learner(index)
        spec = with_default_step_sizes(spec.in_world(self.world), self.world)
        specs = (*self.specs[:index], spec, *self.specs[index + 1 :])
        changes = tuple(change for change in self.changes if change.learner != index)
        return replace(self, specs=specs, changes=changes)

    def _without_learner(self, index: int) -> Setup:
        """Return a copy without this learner or its changes. Later learners move down by one place."""
        specs = (*self.specs[:index], *self.specs[index + 1 :])
        if not specs:
            raise InputError("A lab needs at least one learner.")
        changes = []
        for change in self.changes:
            if change.learner is None or change.learner < index:
                changes.append(change)
            elif change.learner > index:
                changes.append(change._replace(learner=change.learner - 1))
        return replace(self, specs=specs, changes=tuple(changes))

    def with_method(self, index: int, spec: Spec) -> Setup:
        """Return a copy with a new version of this learner's method, keeping the changes that still apply."""
        changes = [
            change for change in self.changes if change.learner != index or change.name in spec.settings
        ]
        return replace(self.with_learner(index, spec), changes=tuple(changes))

    def only(self, index: int) -> Setup:
        """Return a copy that has just this learner, and the changes that affect it."""
        changes = []
        for change in self.changes:
            if change.learner is None:
                changes.append(change)
            elif change.learner == index:
                changes.append(change._replace(learner=0))
        return replace(self, specs=(self.specs[index],), changes=tuple(changes))

    def driven(self, step: int, action: int) -> Setup:
        """Return a copy in which the user takes this action after `step` steps.

        Unless that is what the user did there before, the moves and changes that came later are dropped.
        """
        if (step, action) in self.moves:
            return self
        earlier_moves = [
            (move_step, move_action) for move_step, move_action in self.moves if move_step < step
        ]
        earlier_changes = [change for change in self.changes if change.step <= step]
        return replace(self, moves=(*earlier_moves, (step, action)), changes=tuple(earlier_changes))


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
    """Return a setup made from values as the command line takes them. The world supplies any that are None.

    A method can be a Python file only if `may_run` is true.
    """
    if not isinstance(world, World):
        world = load_world(world, options)
    defaults = world.description
    specs = _read_specs(world, methods, alpha, may_run)
    step_limit = MAX_STEPS.read(world.max_steps if max_steps is None else max_steps)
    return Setup(
        world=world,
        policy=read_policy(world, defaults.policy if policy is None else policy),
        gamma=float(GAMMA.read(defaults.gamma if gamma is None else gamma)),
        specs=tuple(with_default_step_sizes(spec, world) for spec in specs),
        seed=int(SEED.read(seed)),
        init=read_init(world, init),
        max_steps=None if step_limit == "none" else int(step_limit),
        behaviour=read_behaviour(world, defaults.behaviour if behaviour is None else behaviour),
        weighting=str(WEIGHTING.read(weighting)),
    )


def _read_specs(
    world: World, methods: str | Sequence[MethodArgument] | None, alpha: float | str | None, may_run: bool
) -> list[Spec]:
    """Return a spec for each of these methods, or if there are none, for each that the world suggests.

    `alpha` overrides a step size that the world suggests, but not one that the user gave with a method.
    """
    shared_alpha = {} if alpha is None else {"alpha": ALPHA.read(alpha)}
    if isinstance(methods, str):
        names: Sequence[MethodArgument] = [methods]
    else:
        names = methods or world.description.methods
    if not names:
        raise InputError(f"{world.name} lists no methods. Name one with -m, or in its methods.")

    specs = [read_spec(name, shared_alpha, world, may_run) for name in names]
    if methods:
        return specs
    suggestions = [as_a_suggestion(spec, world) for spec in specs]
    return [spec.with_settings(shared_alpha) if "alpha" in spec.settings else spec for spec in suggestions]


def read_behaviour(world: World, text: str) -> Policy | None:
    """Return the behaviour policy that the text names, or None if it is blank or asks for none."""
    name = text.strip().lower()
    # If the world has an action called "none", that word names the policy that always takes it.
    if not name or (name == ON_POLICY and ON_POLICY not in world.actions):
        return None
    return read_policy(world, text)


def check_episodes_end(setup: Setup, spec: Spec, step: int = 0) -> None:
    """Raise EndlessError if, under the settings at `step`, an episode of this learner may never finish."""
    in_force = setup.at(step)
    trap_state = in_force.task(spec).trap
    if trap_state is None or setup.max_steps or setup.recording:
        return

    if spec.method.purpose.chooses_actions:
        actor = "the agent"
    else:
        followed_policy = in_force.behaviour or in_force.policy
        actor = f"the policy {quote(followed_policy.name)}"
    raise EndlessError(
        f"An episode may never finish: from {setup.world.label(trap_state)}, {actor} cannot reach an end."
    )
