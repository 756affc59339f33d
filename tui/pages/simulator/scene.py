"""What one frame of the simulator shows, before any thought of where."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.exact.fixed_points import Fit
from tdlab.explain.explanation import Explanation, Signal, Source, Visit, Wording
from tdlab.lab.learner import Learner
from tdlab.lab.twins import differing_pairs, twin_of
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.motion import ALL_THE_WAY, Beat, Moment, runs_back
from tdlab.tui.panel_names import panel_colours, panel_names
from tdlab.tui.session import Session
from tdlab.words import plural

Layer = Literal["values", "route", "error", "visits", "best fit", "fixed point"]
Maps = Literal["both", "estimates", "signals"]
REWARDS_SAMPLED = 1000
ROOM_FOR_EXPLORING = 1.5


@dataclass
class Display:
    """The simulator's own state."""

    layer: Layer = "values"
    maps: Maps = "both"
    zoomed: bool = False
    curves: bool = False  # even where they take room from the rest


class Marks(NamedTuple):
    change: Floats  # by state
    planned: Flags
    pair_change: Floats | None
    sources: tuple[Source, ...]
    flash: int | None  # the state that the motion has come to
    weight_change: Floats | None


@dataclass(frozen=True)
class Panel:
    """One learner, as far as this moment of its step may be seen."""

    index: int
    learner: Learner
    shown: Learner  # whose estimates are on view: itself, or as it was before the step
    explanation: Explanation
    signal: Signal
    marks: Marks
    reach: int  # how many credited visits back its diagram is drawn
    name: str  # such as "TD(0) α=.5", with only the settings that set it apart
    colour: int  # of its name and its curves

    @property
    def agent(self) -> int:
        """Where it is, or where it last was if that is off the map."""
        learner = self.learner
        return learner.position if learner.position in learner.setup.world.layout.places else learner.departed


def _about_visit(learner: Learner, visit: Visit) -> Explanation:
    """With that visit's own sums and return, for a state may have been visited more than once."""
    explanation = learner.explain(visit.state, every=True)
    workings = tuple(working for working in explanation.workings if working.time == visit.time)
    returns = explanation.signal.values.copy()
    returns[[visit.state] * len(workings)] = [working.target for working in workings]
    return replace(explanation, workings=workings, signal=replace(explanation.signal, values=returns))


def _without_printed_text(explanation: Explanation) -> Explanation:
    """Leave out what a user's method printed, since warnings and tracebacks quote source lines and paths."""
    changed = plural(int(np.isfinite(explanation.change).sum()), "state")
    return replace(explanation, who=Wording(f"changed {changed}", f"It changed {changed}."))


class Scene:
    def __init__(self, session: Session, display: Display, audience: bool = False) -> None:
        self.session, self.display, self.audience = session, display, audience
        self.look, self.world = session.look, session.lab.world
        self.hidden, self.held = bool(session.guessing.before), session.motion.held
        self.moment: Moment | None = session.motion.moment

    @property
    def is_for_students(self) -> bool:
        """Whether a follower or a student's copy shows this, so that the teacher's code must stay hidden."""
        return bool(self.session.guest or (self.audience and self.session.room))

    def has_come(self, beat: Beat) -> bool:
        """Whether what belongs to this beat may be shown. Motion that only plays holds nothing back."""
        if self.hidden:
            return beat <= Beat.REWARD
        return not self.held or (self.moment is not None and self.moment.beat >= beat)

    @cached_property
    def panels(self) -> list[Panel]:
        return [self._panel(index, learner) for index, learner in enumerate(self.session.lab.learners)]

    @property
    def lead(self) -> Panel:
        return self.panels[self.session.lead_index]

    @cached_property
    def worked(self) -> list[Panel]:
        """In the order that their sums deserve the room."""

        def claim(panel: Panel) -> tuple[bool, ...]:
            selected, explanation = self.look.selected, panel.explanation
            passed_over = selected is not None and bool(np.isnan(explanation.change[selected]))
            is_own = not panel.learner.method.is_built_in  # its twin's sums are the ones that explain
            return panel.index != self.look.focus, passed_over, not explanation.workings, is_own

        # One that learns at every step keeps first place. Then comes one that seldom has a sum to show.
        first = min(
            self.panels,
            key=lambda p: (*claim(p), p.learner.method.schedule.waits_for_episode, p.learner.weights is None),
        )
        return sorted(
            self.panels,
            key=lambda p: (p is not first, *claim(p), not p.learner.method.schedule.waits_for_episode),
        )

    def _panel(self, index: int, learner: Learner) -> Panel:
        explanation, moment = learner.explain(self.look.selected), self.moment
        was = (self.session.guessing.before or self.session.motion.before or self.session.lab.learners)[index]
        credited = [visit.state for visit in explanation.credited]
        flowing = moment is not None and moment.beat == Beat.FLOW
        reach = ALL_THE_WAY if self.has_come(Beat.FLOW) else -1
        if moment and flowing and (not self.held or runs_back(learner)):
            reach = moment.part

        change, flash = explanation.change, None
        if not self.has_come(Beat.CHANGE):  # the updated are marked as the flow reaches them, and move later
            reached = np.isin(self.world.alias, self.world.alias[credited[: reach + 1]])
            change = np.where((reached | (reach == ALL_THE_WAY)) & np.isfinite(change), 0.0, np.nan)
        if flowing and reach < len(credited):
            flash = credited[reach]
            if self.held and runs_back(learner):
                explanation = _about_visit(learner, explanation.credited[reach])
        if self.is_for_students and not learner.method.is_built_in and not learner.failure:
            explanation = _without_printed_text(explanation)
        sources = explanation.sources if self.has_come(Beat.TARGET) else ()
        pair_change = explanation.pair_change if self.has_come(Beat.CHANGE) else None
        weight_change = explanation.weight_change if self.has_come(Beat.CHANGE) else None
        marks = Marks(change, explanation.planned, pair_change, sources, flash, weight_change)
        shown = learner if self.has_come(Beat.CHANGE) else was
        signal = self._signal(explanation, was, change)
        specs = tuple(each.spec for each in self.session.lab.learners)
        name = panel_names(specs)[index]
        colour = panel_colours(specs)[index]
        return Panel(index, learner, shown, explanation, signal, marks, reach, name, colour)

    def _signal(self, explanation: Explanation, was: Learner, change: Floats) -> Signal:
        if self.has_come(Beat.CHANGE):
            return explanation.signal
        earlier = was.explain()
        old = (
            np.full(len(change), np.nan)
            if earlier.ending and earlier.signal.kind != "chance"
            else earlier.signal.values
        )
        if not self.has_come(Beat.FLOW):
            waiting = None if earlier.ending else earlier.signal.waiting
            return replace(earlier.signal, values=old, fresh=np.zeros(len(old), np.bool_), waiting=waiting)
        now, pending = explanation.signal, np.isfinite(explanation.change) & np.isnan(change)
        waiting = pending if now.waiting is None else pending | now.waiting
        return replace(now, values=np.where(pending, old, now.values), waiting=waiting)

    @cached_property
    def colour_scale(self) -> ColourScale:
        """The scale of every map of values. It spans the true values or, without those, the estimates."""
        learners = [panel.shown for panel in self.panels]
        setup = self.session.lab.setup
        values = np.concatenate([learner.task.truth for learner in learners])
        if np.isnan(values).any():
            values = np.concatenate([values, *(learner.values for learner in learners)])
            if setup.recording and not self.world.has_model:
                values = np.append(values, setup.recording.reward[:REWARDS_SAMPLED])
        else:  # First estimates that are far from the truth may stretch the scale to twice its size.
            values = np.append(values, np.clip(setup.init.numbers, 2 * values.min(), 2 * values.max()))
        scale = ColourScale.spanning(values, fallback=learners[0].task.scale)

        noise = float(self.world.noise.max()) / 2
        if noise and noise > scale.high:  # Noisy rewards take the estimates well beyond the true values.
            return ColourScale(scale.low, noise, max(scale.largest, noise))
        if scale.high == 0 and setup.any_control:  # An agent that explores does worse than the optimal one.
            return scale._replace(low=scale.low * ROOM_FOR_EXPLORING)
        return scale

    @property
    def range(self) -> tuple[float, float]:
        """The ends of the colour scale."""
        return self.colour_scale.low, self.colour_scale.high

    @property
    def scale(self) -> float:
        """The size of the largest values, which decides how numbers are rounded."""
        return self.colour_scale.largest

    @property
    def has_features(self) -> bool:
        return any(spec.features != "table" for spec in self.session.lab.setup.specs)

    def twin(self, panel: Panel) -> Panel | None:
        """The built-in method that a user's own is held against."""
        index = twin_of(self.session.lab.setup.specs, panel.index)
        return None if index is None else self.panels[index]

    def differing(self, panel: Panel) -> Flags:
        """By state: where a user's own method differs from its twin."""
        twin, states = self.twin(panel), len(self.world.states)
        if not twin or twin.shown.steps != panel.shown.steps:
            return np.zeros(states, np.bool_)
        return np.bincount(self.world.state_of, differing_pairs(panel.shown, twin.shown), states) > 0

    def limits(self, panel: Panel) -> tuple[Fit | None, Fit | None]:
        """The best fit, and the fixed point once it is worked out. They are hidden with the truth."""
        if not self.look.truth or panel.learner.spec.features == "table":
            return None, None
        settled = self.session.find(("settles", panel.index), panel.learner.find_fixed_point, hurry=True)
        return panel.learner.best_fit, settled.latest

    @property
    def travelling(self) -> bool:
        """Whether the agents are between tiles."""
        return self.moment is not None and self.moment.beat == Beat.MOVE and self.moment.part < 2

    def followed(self, panel: Panel) -> int:
        """The state that a map keeps in view."""
        return panel.agent if self.look.selected is None else self.look.selected

    def subject(self, panel: Panel) -> int:
        """The state whose numbers matter most: the selected one, or the one just left."""
        return panel.learner.departed if self.look.selected is None else self.look.selected

    @cached_property
    def warning(self) -> str:
        """What the numbers must not be read without."""
        caveats = (panel.shown.caveat for panel in self.panels)
        why = self.lead.learner.task.no_value if self.world.has_model else ""
        return next(filter(None, caveats), f"There is {why}." if why else "")
