"""What can be read from a learner: its estimates, its curves, and the explanation of its last step."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab import exact
from tdlab.envs.world import Floats, Ints
from tdlab.exact.fixed_points import Fit
from tdlab.explain.building import before_any_step, explain
from tdlab.explain.explanation import Explanation
from tdlab.explain.families import explainer_for
from tdlab.explain.names import JOINED_IN_WORDS, Names
from tdlab.explain.step import Report, Step
from tdlab.explain.visits import MAX_VISITS
from tdlab.lab import feature_limits
from tdlab.lab.spec import Spec
from tdlab.lab.timeline import Timeline
from tdlab.learning.arrays import read_only
from tdlab.learning.method import Algorithm, Failure, Method
from tdlab.learning.records import Rows
from tdlab.learning.task import Task
from tdlab.words import plural
lazy from tdlab.exact.targets import Targets


class Curve(NamedTuple):
    x: Floats  # episodes, or steps where an episode may never end
    y: Floats


class ActionNumbers(NamedTuple):
    """The number that a control method keeps for each action, and what to call it."""

    key: str  # in JSON
    symbol: str
    caption: str
    by_pair: Floats


class _CachedExplanation(NamedTuple):
    report: Report
    about: int | None
    explanation: Explanation


class Learner(Timeline):
    """One method's progress in a lab.

    Arrays are indexed by state unless they say otherwise. They are copies, and are read-only because
    writing to a copy would silently do nothing.
    """

    _cached: _CachedExplanation | None = None

    def __repr__(self) -> str:
        error = "diverged" if self.diverged else f"rms {self.rms:.3g}"
        return f"<Learner {self.spec}: {plural(self.episodes, 'episode')}, {error}>"

    # What it is.

    @property
    def spec(self) -> Spec:
        return self.phase.spec

    @property
    def method(self) -> Method:
        return self.spec.method

    @property
    def task(self) -> Task:
        return self.workspace.task

    @property
    def algorithm(self) -> Algorithm:
        """The rule that is in force, in the form that is compiled for it."""
        return self.workspace.algorithm

    @property
    def equation(self) -> str:
        return self.spec.equation(self.corrects)

    @property
    def corrects(self) -> bool:
        """Whether it uses importance-sampling ratios to correct for a behaviour policy."""
        return self.workspace.corrects

    @property
    def failure(self) -> Failure | None:
        """Why a user's function has stopped, if it has by this step."""
        caller = self.workspace.caller
        return caller.failure if caller else None

    # Its last step.

    def explain(
        self, about: int | None = None, every: bool = False, joiner: str = JOINED_IN_WORDS
    ) -> Explanation:
        """Return what the last step did to the state `about`, or else to the one that was just left.

        With `every`, it works out every update of that state, or of all states if none is named.
        `joiner` goes between the names of states that share an estimate.
        """
        explainer = explainer_for(self.method)
        report = self.report
        if report is None:
            return before_any_step(explainer, self.equation, self.method.summary, self.setup.world)
        cached = self._cached
        is_cacheable = not every and joiner == JOINED_IN_WORDS
        if is_cacheable and cached and cached.report is report and cached.about == about:
            return cached.explanation

        step = Step(self.workspace, report, joiner)
        explanation = explain(
            explainer,
            self.equation,
            step,
            about=about,
            every=every,
            driven_times=self._driven_times(step),
            actions_known=bool(self.setup.action_name(0)),
        )
        if is_cacheable:
            self._cached = _CachedExplanation(report, about, explanation)
        return explanation

    def _driven_times(self, step: Step) -> set[int]:
        """Return the times, among the episode's latest, at which it took an action that the user drove."""
        moves = self.setup.moves
        if not moves:
            return set()
        recent = step.recent_moves(MAX_VISITS)
        first_step = self.steps - len(recent.pairs)
        times = set()
        for driven_step, action in moves[
            bisect_left(moves, (first_step, 0)) : bisect_left(moves, (self.steps, 0))
        ]:
            position = driven_step - first_step
            if self.setup.world.action_of[recent.pairs[position]] == action:
                times.add(recent.first_time + position)
        return times

    # Its estimates.

    @property
    def _by_entry(self) -> Floats:
        return self.workspace.nan_if_diverged(self.workspace.estimates)

    @property
    def values(self) -> Floats:
        """V, or max Q. It is 0 at a terminal state, and NaN where it has diverged."""
        return read_only(self.workspace.by_state(self._by_entry))

    @property
    def q(self) -> Floats:
        """A control learner's action values, by pair (see World.state_of). A masked action's is NaN."""
        by_pair = self._by_entry[self.workspace.entry_of_pair]
        return read_only(np.where(self.workspace.masked, np.nan, by_pair))

    @property
    def weights(self) -> Floats | None:
        """The weights by feature, with NaN where they have diverged. A table has None."""
        workspace = self.workspace
        return read_only(workspace.nan_if_diverged(workspace.weights)) if workspace.basis else None

    @property
    def traces(self) -> Floats:
        """Each state's eligibility trace, or the largest of its actions'. A method with none has zeros."""
        workspace = self.workspace
        if not workspace.rule.traces:
            return read_only(np.zeros(len(workspace.world.states)))
        return read_only(workspace.by_state(workspace.by_entry(workspace.rule.traces(workspace.memory))))

    @property
    def errors(self) -> Floats:
        """Each state's latest error, which is δ for a TD method. It is NaN where there has been none."""
        return read_only(self.workspace.by_state(self.workspace.values.errors))

    @property
    def targets(self) -> Floats:
        """Each state's latest target, which is the return for MC. It is NaN where there has been none."""
        return read_only(self.workspace.by_state(self.workspace.values.targets))

    @property
    def visits(self) -> Ints:
        world = self.setup.world
        return read_only(np.bincount(world.state_of, self.pair_visits, len(world.states)).astype(np.int64))

    @property
    def pair_visits(self) -> Ints:
        return read_only(self.workspace.runs.visits.copy())

    def updates_of(self, state: int) -> int:
        """Return the n of α = 1/n, added up over the state's actions."""
        return int(self.workspace.values.counts[self.workspace.entries_of(state)].sum())

    def name_of(self, pair: int, joiner: str = JOINED_IN_WORDS) -> str:
        """Return the name of the estimate that a move by this pair visits, such as `V(s2)` or `Q(s2,→)`."""
        return Names(self.workspace, joiner).entry(int(self.workspace.entry_of_pair[pair]))

    def first_entry(self, state: int) -> int:
        """Return the entry for the state, or for its first action."""
        return self.workspace.entries_of(state)[0]

    # Its actions.

    @property
    def epsilon(self) -> float:
        """A control learner's present chance of exploring."""
        return self.workspace.runs.agent.epsilon_after(self.episodes)

    @property
    def behaviour(self) -> Floats:
        """The probability that its agent takes each pair, given the state."""
        if not self.method.purpose.chooses_actions:
            return self.task.behaviour_probabilities
        workspace = self.workspace
        return workspace.runs.agent.probabilities(self.setup.world, workspace.action_scores, self.epsilon)

    @property
    def greedy(self) -> Floats:
        """The probability that a control learner's greedy policy takes each pair, given the state."""
        # Values that come from a model differ by rounding where they should tie.
        tolerance = exact.TIE if self.method.schedule.uses_model else 0.0
        return exact.greedy(self.setup.world, self.workspace.action_scores, tolerance)

    @property
    def action_numbers(self) -> ActionNumbers | None:
        """What to show for each action: its Q, or an actor's probability. Prediction has nothing to show."""
        if self.method.estimates.are_per_action:
            return ActionNumbers("q", "Q", "Q of each action", self.q)
        if self.method.purpose.chooses_actions:
            return ActionNumbers("policy", "π", "chance of each action", self.behaviour)
        return None

    def open_pairs(self, state: int) -> list[int]:
        """Return the state's pairs, without those that it has seen masked so far."""
        return self.workspace.open_pairs(state)

    # How near it is to the truth.

    @property
    def true_values(self) -> Floats:
        """What `values` should become. It is NaN where there is no finite answer, or none is known."""
        return read_only(self.task.truth.copy())

    @property
    def true_q(self) -> Floats:
        world = self.setup.world
        if not world.has_true_values:
            return np.full(len(world.state_of), np.nan)
        return exact.action_values(world, self.task.truth, self.task.gamma)

    @property
    def diverged(self) -> bool:
        return self.workspace.has_diverged

    @property
    def rms(self) -> float:
        """The root mean squared error over the states that the agent can reach, or NaN."""
        return self.error_of(self.values)

    def error_of(self, values: Floats) -> float:
        """Return the RMS error of any estimates, with the states weighted as they are in `rms`."""
        return self.task.error_of(values, self.workspace.scores_by_visits)

    @property
    def earned(self) -> float:
        """The sum of its episodes' returns so far."""
        return float(self.workspace.progress["earned"])

    @property
    def cut_episodes(self) -> int:
        """How many of its episodes were cut short."""
        return int(self.workspace.progress["cut_episodes"])

    @property
    def caveat(self) -> str:
        """Why its estimates will not settle on the true values, if cut episodes bias them."""
        return self.method.caveat(self.cut_episodes, self.episodes)

    def targets_from(self, state: int) -> Targets:
        """Return the targets that it could get from this state, under the policy that it follows."""
        world = self.setup.world
        behaviour = self.behaviour
        values = self.values
        if self.method.estimates.are_per_action:
            values = np.bincount(world.state_of, behaviour * self.q, len(values)).astype(np.float64)
        if self.corrects:
            return Targets(world, self.task.probabilities, self.task.gamma, values, state, behaviour)
        return Targets(world, behaviour, self.task.gamma, values, state)

    # The limits of its features.

    @property
    def best_fit(self) -> Fit | None:
        """The best that its features could do, with states weighted by visits. It is None if not known."""
        basis = self.workspace.basis
        if not (basis and feature_limits.can_be_found(self.task, basis, self.setup.max_steps)):
            return None
        fit = feature_limits.best_fit(self.task, basis)
        return feature_limits.starting_from(fit, self.workspace.first_weights, basis)

    @property
    def fixed_point(self) -> Fit | None:
        """Where it settles with its features, if it bootstraps. Unless that is `stable`, it moves away."""
        return next(filter(None, self.find_fixed_point()), None)

    def find_fixed_point(self) -> Iterator[Fit | None]:
        """Work out `fixed_point` a slice at a time. It yields None until it yields the answer, if any."""
        workspace = self.workspace
        basis = workspace.basis
        backup = self.method.purpose.backup(workspace.parameters)
        if not (basis and backup and feature_limits.can_be_found(self.task, basis, self.setup.max_steps)):
            return
        learns_target_policy = self.corrects or self.method.schedule.uses_model or not self.task.behaviour
        for fit in feature_limits.fixed_point(self.task, basis, backup, learns_target_policy):
            yield feature_limits.starting_from(fit, workspace.first_weights, basis) if fit else None

    @property
    def smaller_steps_would_help(self) -> bool:
        """Whether a smaller α is known to stop it diverging. In the deadly triad, it only delays that."""
        if "alpha" not in self.spec.settings:
            return False
        is_off_policy = self.corrects or self.method.schedule.uses_model
        if not (self.workspace.basis and self.method.purpose.bootstraps_with_features and is_off_policy):
            return True
        fixed_point = self.fixed_point
        return fixed_point is not None and fixed_point.stable

    # Where its agent is.

    @property
    def state(self) -> int:
        """The state that the next move starts from."""
        return int(self.workspace.progress["state"])

    @property
    def position(self) -> int:
        """Where the agent is drawn. It stays on a terminal state until the next step."""
        return self.report.move.landed if self.report else self.state

    @property
    def departed(self) -> int:
        """The state that the last step left. Before the first step, it is the one that will be left."""
        return int(self.setup.world.state_of[self.report.move.pair]) if self.report else self.state

    @property
    def episode(self) -> int:
        """The number of the episode on view, from 1. One that has just ended stays on view."""
        has_just_ended = self.steps > 0 and self.workspace.progress["time"] == 0
        return self.episodes if has_just_ended else self.episodes + 1

    @property
    def episode_length(self) -> int:
        """How many moves the episode on view has had."""
        return self.report.move.time + 1 if self.report else 0

    # Its curves.

    @property
    def measurements(self) -> Rows:
        """A Measurement for each point of its curves so far."""
        rows: Rows = self.workspace.curves.measurements[0, : self.workspace.progress["measurements"]]
        return rows

    @property
    def measured_at(self) -> Floats:
        """The episode or step of each measurement."""
        return self.measurements["steps" if self.by_step else "episodes"].astype(np.float64)

    @property
    def error_curve(self) -> Curve:
        """The RMS error, up to the latest whole episode or step."""
        x = self.measured_at
        errors = self.measurements["error"]
        now = self.steps if self.by_step else self.episodes
        if len(x) and now <= x[-1]:
            return Curve(x, errors)
        return Curve(np.append(x, now), np.append(errors, self.rms))

    @property
    def return_curve(self) -> Curve:
        """The mean return over the latest quarter of the episodes, or at least the latest ten."""
        x = self.measured_at
        total_earned = self.measurements["earned"]
        window_starts = np.searchsorted(x, np.minimum(0.75 * x, x - 10))
        previous = np.arange(len(x)) - 1
        since = np.minimum(window_starts, previous)[1:]
        return Curve(x[1:], (total_earned[1:] - total_earned[since]) / (x[1:] - x[since]))

    def history_of(self, state: int) -> Curve:
        """Return the state's estimate at each measurement, and now."""
        workspace = self.workspace
        x = self.measured_at
        snapshots: NDArray[Any] = workspace.curves.snapshots[: len(x)]
        if workspace.basis:
            features, amounts = workspace.basis.features_of(state)
            with np.errstate(all="ignore"):  # Weights may have overflowed.
                estimates = (snapshots[:, features] @ amounts)[:, None]
        else:
            estimates = snapshots[:, workspace.entries_of(state)].astype(np.float64)
        past = workspace.nan_if_diverged(estimates).max(axis=1, initial=-math.inf)

        now: float = self.steps if self.by_step else self.episodes
        if not self.by_step and workspace.progress["time"] > 0:
            now += 0.5  # An episode that is under way is drawn halfway to the next.
        return Curve(np.append(x, now), np.append(past, self.values[state]))
