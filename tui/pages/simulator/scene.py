"""What one frame of the simulator shows, apart from where it goes.

A step is revealed in *beats*: the move, the reward, the target, the flow of credit back along the episode,
and the change to the estimates. A scene holds back whatever belongs to a beat that has not come yet.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.exact.fixed_points import Fit
from tdlab.explain.explanation import Explanation, Signal, Source, Visit, Wording
from tdlab.lab.learner import Learner
from tdlab.lab.twins import differing_pairs, twin_of
from tdlab.learning.first_estimates import FirstEstimates
from tdlab.learning.task import Task
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.pages.simulator.route import has_routes
from tdlab.tui.pages.simulator.spotlight import Spotlight
from tdlab.tui.panel_names import panel_colours, panel_names
from tdlab.tui.session import Session
from tdlab.tui.session.animation import ALL_THE_WAY, Beat, Moment, runs_back
from tdlab.tui.session.mode import Guidance
from tdlab.words import plural

Layer = Literal["values", "route", "error", "visits", "best fit", "fixed point"]
Maps = Literal["both", "estimates", "signals"]
REWARDS_SAMPLED = 1000  # With no model, the colour scale spans this many of a recording's rewards.
ROOM_FOR_EXPLORING = 1.5
BRIGHTEST_UNDER_ROUTE = 8  # The highest level of colour against which a route still stands out.
FRAMES_OF_TRAVEL = 2
NO_GUIDANCE = Guidance()


@dataclass
class Display:
    """The choices that the user has made about what the simulator shows."""

    layer: Layer = "values"
    maps: Maps = "both"
    zoomed: bool = False
    curves: bool = False  # Show the learning curves even if they take room from the rest.


class Marks(NamedTuple):
    """What a step did to a panel's estimates, as far as it has been revealed."""

    change: Floats  # By state. It is NaN if there was no update, and 0 until the change is revealed.
    planned: Flags  # By state, whether the update came from a model.
    pair_change: Floats | None
    sources: tuple[Source, ...]  # The estimates that the target bootstrapped from.
    flash: int | None  # The state that the flow of credit has just reached.
    weight_change: Floats | None


@dataclass(frozen=True)
class Panel:
    """One learner, as far as this moment of its step may be seen."""

    index: int
    learner: Learner
    shown: Learner  # The one whose estimates are on view: the learner itself, or as it was before the step.
    explanation: Explanation
    signal: Signal
    marks: Marks
    reach: int  # How many of the credited visits its backup diagram has reached, counting back from 0.
    name: str  # Such as "TD(0) α=.5", with only the settings that set it apart.
    colour: int  # The colour of its name and its curves.

    @property
    def agent(self) -> int:
        """The agent's state or, if that is not on the map, the state that it has just left."""
        learner = self.learner
        return learner.position if learner.position in learner.setup.world.layout.places else learner.departed


def _explain_visit(learner: Learner, visit: Visit) -> Explanation:
    """Explain the step with the sums and the return of one visit, since a state may have had several."""
    explanation = learner.explain(visit.state, every=True)
    workings = tuple(working for working in explanation.workings if working.time == visit.time)
    returns = explanation.signal.values.copy()
    if workings:
        returns[visit.state] = workings[-1].target
    return replace(explanation, workings=workings, signal=replace(explanation.signal, values=returns))


def _without_printed_text(explanation: Explanation) -> Explanation:
    """Leave out what a user's method printed, since warnings and tracebacks quote source lines and paths."""
    changed = plural(int(np.isfinite(explanation.change).sum()), "state")
    return replace(explanation, who=Wording(f"changed {changed}", f"It changed {changed}."))


@lru_cache(maxsize=1)
def _scale_of_true_values(tasks: tuple[Task, ...], first_estimates: FirstEstimates) -> ColourScale | None:
    """Return the scale that spans these tasks' true values, or None if any of them is unknown.

    First estimates that are far from the truth may stretch the scale to twice its size.
    """
    values = np.concatenate([task.truth for task in tasks])
    if np.isnan(values).any():
        return None
    values = np.append(values, np.clip(first_estimates.numbers, 2 * values.min(), 2 * values.max()))
    return ColourScale.spanning(values, fallback=tasks[0].scale)


class Scene:
    """Everything that one frame draws. It is made afresh for each frame."""

    def __init__(self, session: Session, display: Display, audience: bool = False) -> None:
        self.session = session
        self.display = display
        self.audience = audience  # The frame is for those who follow a teacher.
        self.options = session.options
        self.world = session.lab.world
        self.guidance = session.modes.guidance  # This is what a lesson asks for, if one is under way.
        guidance = self.guidance or NO_GUIDANCE
        self.spotlight = Spotlight(guidance.spotlight)
        self.hides_sums = guidance.hides_sums
        self.hides_verdicts = guidance.hides_verdicts
        self.withheld = session.modes.withheld_step
        self.moment: Moment | None = self.withheld.moment if self.withheld else session.animation.moment
        self.hidden = bool(self.withheld and not self.moment)  # The user is predicting this step's updates.
        self.held = bool(self.withheld and self.moment)  # The step is being told one beat at a time.

    @property
    def is_for_students(self) -> bool:
        """Whether a follower or a student's copy shows this, so that the teacher's code must stay hidden."""
        return bool(self.session.guest or (self.audience and self.session.classroom))

    def has_come(self, beat: Beat) -> bool:
        """Return whether what belongs to a beat may be shown. Ordinary motion holds nothing back."""
        if self.hidden:
            return beat <= Beat.REWARD
        if not self.held:
            return True
        return self.moment is not None and self.moment.beat >= beat

    @cached_property
    def panels(self) -> list[Panel]:
        return [self._make_panel(index, learner) for index, learner in enumerate(self.session.lab.learners)]

    @property
    def lead(self) -> Panel:
        """The panel that stands for all when there is room for only one."""
        return self.panels[self.session.lead_index]

    @cached_property
    def worked(self) -> list[Panel]:
        """The panels, in the order in which their sums get the room under the maps.

        A method that learns at every step comes first, so that the first place holds still. Next comes one
        that waits for the episode to end, since it seldom has a sum to show.
        """

        def waits(panel: Panel) -> bool:
            return panel.learner.method.schedule.waits_for_episode

        first = min(self.panels, key=lambda p: (*self._drawbacks(p), waits(p), p.learner.weights is None))
        others = [panel for panel in self.panels if panel is not first]
        return [first, *sorted(others, key=lambda p: (*self._drawbacks(p), not waits(p)))]

    def _drawbacks(self, panel: Panel) -> tuple[bool, ...]:
        """Return the reasons not to show a panel's sums, with the strongest first."""
        selected = self.options.selected
        is_out_of_focus = panel.index != self.options.focus
        misses_selection = selected is not None and bool(np.isnan(panel.explanation.change[selected]))
        has_no_sums = not panel.explanation.workings
        is_users_own = not panel.learner.method.is_built_in  # Its twin's sums are the ones that explain.
        return is_out_of_focus, misses_selection, has_no_sums, is_users_own

    def _make_panel(self, index: int, learner: Learner) -> Panel:
        """Return a learner's panel, without whatever the present beat has not reached."""
        session = self.session
        explanation = learner.explain(self.options.selected)
        earlier_learners = self.withheld.earlier_learners if self.withheld else session.lab.learners
        before = earlier_learners[index]
        credited = [visit.state for visit in explanation.credited]
        reach = self._reach(learner)
        has_changed = self.has_come(Beat.CHANGE)

        change = explanation.change
        if not has_changed:  # A state is marked when the flow reaches it, and its estimate moves later.
            is_reached = np.isin(self.world.alias, self.world.alias[credited[: reach + 1]])
            change = np.where((is_reached | (reach == ALL_THE_WAY)) & np.isfinite(change), 0.0, np.nan)
        flash = None
        if self._is_flowing and reach < len(credited):
            flash = credited[reach]
            if self.held and runs_back(learner):
                explanation = _explain_visit(learner, explanation.credited[reach])
        if self.is_for_students and not learner.method.is_built_in and not learner.failure:
            explanation = _without_printed_text(explanation)

        if self._is_move_scripted(learner, explanation):
            *earlier_visits, visit = explanation.visits
            explanation = replace(explanation, visits=(*earlier_visits, visit._replace(scripted=True)))

        marks = Marks(
            change=change,
            planned=explanation.planned,
            pair_change=explanation.pair_change if has_changed else None,
            sources=explanation.sources if self.has_come(Beat.TARGET) else (),
            flash=flash,
            weight_change=explanation.weight_change if has_changed else None,
        )
        specs = tuple(each.spec for each in session.lab.learners)
        return Panel(
            index=index,
            learner=learner,
            shown=learner if has_changed else before,
            explanation=explanation,
            signal=self._revealed_signal(explanation, before, change),
            marks=marks,
            reach=reach,
            name=panel_names(specs)[index],
            colour=panel_colours(specs)[index],
        )

    def _is_move_scripted(self, learner: Learner, explanation: Explanation) -> bool:
        """Return whether a lesson chose the learner's latest move."""
        if not (learner.setup.moves and explanation.visits):
            return False
        if self.guidance is None:  # Driving, or opening another lab, replaces the tuple that a lesson left.
            return learner.setup.moves is self.session.scripted_moves
        action = int(self.world.action_of[explanation.visits[-1].pair])
        return (learner.steps - 1, action) in self.guidance.scripted_moves

    @property
    def _is_flowing(self) -> bool:
        return self.moment is not None and self.moment.beat == Beat.FLOW

    def _reach(self, learner: Learner) -> int:
        """Return how far back along a learner's credited visits the flow has come, or -1 before it starts."""
        if self.moment and self._is_flowing and (not self.held or runs_back(learner)):
            return self.moment.part
        return ALL_THE_WAY if self.has_come(Beat.FLOW) else -1

    def _revealed_signal(self, explanation: Explanation, before: Learner, change: Floats) -> Signal:
        """Return the step's signal, with the earlier values wherever the flow of credit has not come yet."""
        signal = explanation.signal
        if self.has_come(Beat.CHANGE):
            return signal
        earlier = before.explain()
        old_values = earlier.signal.values
        if earlier.ending and earlier.signal.kind != "chance":  # A new episode starts with a clean map.
            old_values = np.full(len(change), np.nan)
        if not self.has_come(Beat.FLOW):
            waiting = None if earlier.ending else earlier.signal.waiting
            none_fresh = np.zeros(len(old_values), np.bool_)
            return replace(earlier.signal, values=old_values, fresh=none_fresh, waiting=waiting)
        is_pending = np.isfinite(explanation.change) & np.isnan(change)
        waiting = is_pending if signal.waiting is None else is_pending | signal.waiting
        return replace(signal, values=np.where(is_pending, old_values, signal.values), waiting=waiting)

    @cached_property
    def colour_scale(self) -> ColourScale:
        """The scale of every map of values. It spans the true values or, without those, the estimates."""
        setup = self.session.lab.setup
        tasks = tuple(panel.shown.task for panel in self.panels)
        scale = _scale_of_true_values(tasks, setup.init) or self._scale_of_estimates()
        if setup.all_control and has_routes(self.world):
            scale = scale._replace(brightest=BRIGHTEST_UNDER_ROUTE)

        noise = float(self.world.noise.max()) / 2
        if noise and noise > scale.high:  # Noisy rewards take the estimates well beyond the true values.
            return scale._replace(high=noise, largest=max(scale.largest, noise))
        if scale.high == 0 and setup.any_control:  # An agent that explores does worse than the optimal one.
            return scale._replace(low=scale.low * ROOM_FOR_EXPLORING)
        if setup.any_control and self.world.reward.min() < 0:  # Until it has learned, its costs may add up.
            return scale._replace(low=min(scale.low, -scale.high))
        return scale

    def _scale_of_estimates(self) -> ColourScale:
        """Return the scale that spans the estimates, and whichever true values are known."""
        learners = [panel.shown for panel in self.panels]
        recording = self.session.lab.setup.recording
        values = [learner.task.truth for learner in learners] + [learner.values for learner in learners]
        if recording and not self.world.has_model:
            values.append(recording.reward[:REWARDS_SAMPLED])
        return ColourScale.spanning(np.concatenate(values), fallback=learners[0].task.scale)

    @property
    def scale(self) -> float:
        """The size of the largest values, which decides how numbers are rounded."""
        return self.colour_scale.largest

    @property
    def has_features(self) -> bool:
        return any(spec.features != "table" for spec in self.session.lab.setup.specs)

    def twin(self, panel: Panel) -> Panel | None:
        """Return the panel of the built-in method that a user's own method is checked against."""
        index = twin_of(self.session.lab.setup.specs, panel.index)
        return None if index is None else self.panels[index]

    def differing(self, panel: Panel) -> Flags:
        """Return, for each state, whether a user's own method differs there from its twin."""
        twin = self.twin(panel)
        state_count = len(self.world.states)
        if not twin or twin.shown.steps != panel.shown.steps:
            return np.zeros(state_count, np.bool_)
        return np.bincount(self.world.state_of, differing_pairs(panel.shown, twin.shown), state_count) > 0

    def limits(self, panel: Panel) -> tuple[Fit | None, Fit | None]:
        """Return the best fit of a panel's features, and its fixed point once that has been worked out.

        Both are None for a table, and while the truth is hidden. The fixed point is a verdict, too.
        """
        if not self.options.shows_truth or panel.learner.spec.features == "table":
            return None, None
        if self.hides_verdicts:
            return panel.learner.best_fit, None
        job = self.session.calculate(("settles", panel.index), panel.learner.find_fixed_point, is_quick=True)
        return panel.learner.best_fit, job.latest

    @property
    def travelling(self) -> bool:
        """Whether the agents are between two tiles."""
        moment = self.moment
        return moment is not None and moment.beat == Beat.MOVE and moment.part < FRAMES_OF_TRAVEL

    def followed(self, panel: Panel) -> int:
        """Return the state that a map keeps in view: the selected one, or else the agent's.

        If a prediction's agent has moved to another page, the map stays with the state that it has left,
        since that is the one being updated.
        """
        if self.options.selected is not None:
            return self.options.selected
        learner = panel.learner
        places = self.world.layout.places
        if not learner.method.purpose.chooses_actions and {learner.departed, panel.agent} <= places.keys():
            has_turned_page = places[learner.departed][0] != places[panel.agent][0]
            if has_turned_page:
                return learner.departed
        return panel.agent

    def subject(self, panel: Panel) -> int:
        """Return the state whose numbers matter most: the selected one, or else the one just left."""
        return panel.learner.departed if self.options.selected is None else self.options.selected

    @cached_property
    def warning(self) -> str:
        """Any warning without which the numbers would mislead, such as that a method has diverged."""
        for panel in self.panels:
            if panel.shown.caveat:
                return panel.shown.caveat
        reason = self.lead.learner.task.no_value
        return f"There is {reason}." if reason and self.world.has_model else ""
