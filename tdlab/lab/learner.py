"""What can be read off a learner: its tables by state, its curves, and the Explanation of its last step."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.explain.building import VISITS, before_any_step, explain
from tdlab.explain.explanation import Explanation
from tdlab.explain.step import Names, Step
from tdlab.lab.timeline import Timeline
from tdlab.learning import exact, limits
from tdlab.learning.acting import epsilon_after
from tdlab.learning.algorithm import Algorithm
from tdlab.learning.calling import Failure
from tdlab.learning.limits import Fit
from tdlab.learning.records import Rows
from tdlab.learning.targets import Targets
from tdlab.learning.task import Task
from tdlab.methods import Method, Spec
from tdlab.words import plural


class Curve(NamedTuple):
    x: Floats  # episodes, or steps where an episode may never end
    y: Floats


def _read_only[Array: (Floats, Ints)](array: Array) -> Array:
    """Writing to a copy would do nothing, and is better refused."""
    array.flags.writeable = False
    return array


class Learner(Timeline):
    """A method, its parameters and its tables. Arrays are read-only copies, by state unless they say."""

    _explained: tuple[object, int | None, Explanation] | None = None

    def __repr__(self) -> str:
        error = "diverged" if self.diverged else f"rms {self.rms:.3g}"
        return f"<Learner {self.spec}: {plural(self.episodes, 'episode')}, {error}>"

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
    def equation(self) -> str:
        """The method's, or the fuller one that a behaviour policy or features call for."""
        ratio = self.spec.ratio if self.workspace.corrects else ""
        return self.method.equation_with(ratio, bool(self.workspace.basis))

    def explain(self, about: int | None = None, every: bool = False) -> Explanation:
        """What the last step did to this state, or else the one just left. `every` works out all it did."""
        method, report, setup = self.method, self.report, self.setup
        if report is None:
            return before_any_step(method.explainer, self.equation, method.summary, setup.world)
        if not every and self._explained and self._explained[0] is report and self._explained[1] == about:
            return self._explained[2]
        step = Step(self.workspace, report)
        began, (first, pairs, _) = self.steps - report.move.time - 1, step.recent(VISITS)
        moves = setup.moves[
            bisect_left(setup.moves, (began + first, 0)) : bisect_left(setup.moves, (self.steps, 0))
        ]
        driven = {
            at - began for at, action in moves if setup.world.action_of[pairs[at - began - first]] == action
        }
        known = bool(setup.action_name(0))
        found = explain(
            method.explainer,
            self.equation,
            step,
            about=about,
            every=every,
            driven=driven,
            actions_known=known,
        )
        self._explained = self._explained if every else (report, about, found)
        return found

    @property
    def _entries(self) -> Floats:
        return self.workspace.sane(self.workspace.values.estimates)

    @property
    def values(self) -> Floats:
        """V, or max Q. It is 0 at an end and NaN where it has diverged."""
        return _read_only(self.workspace.by_state(self._entries))

    @property
    def true_values(self) -> Floats:
        """What `values` should become; NaN where there is no finite answer."""
        return _read_only(self.task.truth.copy())

    @property
    def q(self) -> Floats:
        """A control learner's action values, by pair (see World.state_of); NaN for a masked action."""
        by_pair = self._entries[self.workspace.values.entries.of_pair]
        return _read_only(np.where(self.workspace.closed, np.nan, by_pair))

    def open_pairs(self, state: int) -> list[int]:
        """Return the state's pairs, without those that it has seen masked so far."""
        return self.workspace.open_pairs(state)

    @property
    def true_q(self) -> Floats:
        world = self.setup.world
        if not world.has_true_values:
            return np.full(len(world.state_of), np.nan)
        return exact.action_values(world, self.task.truth, self.task.gamma)

    @property
    def epsilon(self) -> float:
        """A control learner's chance of exploring, now."""
        return epsilon_after(self.workspace.agent.exploration, self.episodes)

    @property
    def behaviour(self) -> Floats:
        """By pair: the chance that its agent takes each action."""
        if not self.method.actor:
            return self.task.behaviour_probabilities
        return self.method.actor.chances(self.setup.world, self.workspace.scores, self.epsilon)

    @property
    def greedy(self) -> Floats:
        """By pair: the chance that a control learner's greedy policy takes each action."""
        return exact.greedy(
            self.setup.world, self.workspace.scores, exact.TIE if self.method.needs_model else 0.0
        )

    @property
    def diverged(self) -> bool:
        return bool(np.isnan(self._entries).any())

    @property
    def rms(self) -> float:
        """The root mean squared error over the states that the agent can reach, or NaN."""
        return self.error_of(self.values)

    def error_of(self, values: Floats) -> float:
        """That of any estimates, weighted as its own is."""
        return self.task.error_of(values, self.workspace.by_visits)

    @property
    def algorithm(self) -> Algorithm:
        """Its method, in the form that is compiled for it."""
        return self.workspace.algorithm

    @property
    def failure(self) -> Failure | None:
        """Why a user's function has stopped, if it has by this step."""
        return self.workspace.caller.failure if self.workspace.caller else None

    @property
    def corrects(self) -> bool:
        """Whether it uses ratios to correct for a behaviour policy."""
        return self.workspace.corrects

    @property
    def weights(self) -> Floats | None:
        """By feature, and NaN where they have diverged. A table has None."""
        return _read_only(self.workspace.sane(self.workspace.weights)) if self.workspace.basis else None

    @property
    def best_fit(self) -> Fit | None:
        """The best that its features could do, by the error weighted by visits. None if that is not known."""
        basis = self.workspace.basis
        known = basis and limits.can_be_found(self.task, basis, self.setup.max_steps)
        if not (basis and known):
            return None
        return limits.best_fit(self.task, basis).starting_from(self.workspace.first_weights, basis)

    @property
    def fixed_point(self) -> Fit | None:
        """Where it settles with its features, if it bootstraps. Unless that is `stable`, it moves away."""
        return [None, *self.find_fixed_point()][-1]

    def find_fixed_point(self) -> Iterator[Fit | None]:
        """A slice at a time."""
        workspace, method = self.workspace, self.method
        backup = method.backup(workspace.parameters) if method.backup else None
        if (
            backup
            and workspace.basis
            and limits.can_be_found(self.task, workspace.basis, self.setup.max_steps)
        ):
            corrects = workspace.corrects or method.needs_model or not self.task.behaviour
            for fit in limits.fixed_point(self.task, workspace.basis, backup, corrects):
                yield fit and fit.starting_from(workspace.first_weights, workspace.basis)

    @property
    def smaller_steps_would_help(self) -> bool:
        """Whether a smaller α is known to stop it diverging. In the deadly triad, it only delays that."""
        if "alpha" not in self.spec.settings:
            return False
        is_off_policy = self.corrects or self.method.needs_model
        if not (self.workspace.basis and self.method.backup and is_off_policy):
            return True
        fixed_point = self.fixed_point
        return fixed_point is not None and fixed_point.stable

    @property
    def cut_episodes(self) -> int:
        """How many of its episodes were cut short."""
        return int(self.workspace.place["cut_episodes"])

    @property
    def caveat(self) -> str:
        """Why its estimates will not settle on the true values, if cut episodes bias them."""
        return self.method.caveat(self.cut_episodes, self.episodes)

    @property
    def traces(self) -> Floats:
        find, workspace = self.method.traces, self.workspace
        return _read_only(
            workspace.by_state(workspace.over_entries(find(workspace.own)))
            if find
            else np.zeros(len(workspace.world.states))
        )

    @property
    def errors(self) -> Floats:
        """The latest error (δ, for TD methods), NaN where there has been none."""
        return _read_only(self.workspace.by_state(self.workspace.values.errors))

    @property
    def targets(self) -> Floats:
        """The latest target (the return, for MC), NaN where there has been none."""
        return _read_only(self.workspace.by_state(self.workspace.values.targets))

    @property
    def visits(self) -> Ints:
        world = self.setup.world
        return _read_only(
            np.bincount(world.state_of, self.workspace.agent.visits, len(world.states)).astype(np.int64)
        )

    def targets_from(self, state: int) -> Targets:
        """What it could aim at from there. For a control method, under the policy that it follows."""
        world, gamma, policy, values = self.setup.world, self.task.gamma, self.behaviour, self.values
        if self.method.on_pairs:
            values = np.bincount(world.state_of, policy * self.q, len(values)).astype(np.float64)
        if self.corrects:
            return Targets(world, self.task.probabilities, gamma, values, state, policy)
        return Targets(world, policy, gamma, values, state)

    def name_of(self, pair: int) -> str:
        """`V(s2)` or `Q(s2,→)`: the estimate that a move by this pair is about."""
        return Names(self.workspace).entry(int(self.workspace.values.entries.of_pair[pair]))

    def first_entry(self, state: int) -> int:
        """What a HeldEpisode calls the state, or its first action."""
        return self.workspace.entries_of(state)[0]

    def updates_of(self, state: int) -> int:
        """The n of α = 1/n, over all of the state's actions."""
        return int(self.workspace.values.counts[self.workspace.entries_of(state)].sum())

    @property
    def state(self) -> int:
        """Where the next move starts from."""
        return int(self.workspace.place["state"])

    @property
    def position(self) -> int:
        """Where the agent is seen: it rests on an end until the next step."""
        return self.report.move.landed if self.report else self.state

    @property
    def departed(self) -> int:
        """The state that the last step left; before the first, the one that it will leave."""
        return int(self.setup.world.state_of[self.report.move.pair]) if self.report else self.state

    @property
    def episode(self) -> int:
        """The number of the episode on view, from 1."""
        return self.episodes + (1 if self.workspace.place["time"] or not self.steps else 0)

    @property
    def episode_length(self) -> int:
        """The moves so far of the episode on view."""
        return self.report.move.time + 1 if self.report else 0

    @property
    def marks(self) -> Rows:
        """A Mark for each measurement so far."""
        rows: Rows = self.workspace.history.marks[0, : self.workspace.place["marks"]]
        return rows

    @property
    def marked_at(self) -> Floats:
        return self.marks["steps" if self.by_step else "episodes"].astype(np.float64)

    @property
    def error_curve(self) -> Curve:
        """The RMS error, up to the latest whole episode or step."""
        x, y, now = self.marked_at, self.marks["error"], self.steps if self.by_step else self.episodes
        return Curve(x, y) if len(x) and now <= x[-1] else Curve(np.append(x, now), np.append(y, self.rms))

    @property
    def return_curve(self) -> Curve:
        """The mean return of the latest tenth of the episodes, and at least ten: single ones are noise."""
        x, total = self.marked_at, self.marks["earned"]
        since = np.minimum(np.searchsorted(x, np.minimum(0.9 * x, x - 10)), np.arange(len(x)) - 1)[1:]
        return Curve(x[1:], (total[1:] - total[since]) / (x[1:] - x[since]))

    def history_of(self, state: int) -> Curve:
        """The state's estimate at each mark, and now."""
        x, workspace = self.marked_at, self.workspace
        snapshots, entries = workspace.history.snapshots[: len(x)], workspace.entries_of(state)
        if workspace.basis:
            features, amounts = workspace.basis.of(state)
            with np.errstate(all="ignore"):
                past = (snapshots[:, features] @ amounts)[:, None]
        else:
            past = snapshots[:, entries].astype(np.float64)
        under_way = self.episode > self.episodes and self.steps > 0
        now = self.steps if self.by_step else self.episodes + (0.5 if under_way else 0.0)
        y = np.append(workspace.sane(past).max(axis=1, initial=-math.inf), self.values[state])
        return Curve(np.append(x, now), y)
