"""Stepping slowly: one step is told a beat at a time, for a lecture. The new numbers come last."""

from tdlab.errors import InputError
from tdlab.lab.learner import Learner
from tdlab.tui.modes.moves import make_move_keeping_copies
from tdlab.tui.session import Session
from tdlab.tui.session.animation import ALL_THE_WAY, Beat, Moment, runs_back
from tdlab.tui.session.mode import Mode, WithheldStep

MAX_FLOW_MOMENTS = 12
ARRIVED = 2  # As the `part` of a move, this means that the agent is on its new square.


class SlowStep(Mode):
    TITLE = "Stepping slowly"
    IS_TEMPORARY = True

    def __init__(self, session: Session, earlier_learners: list[Learner]) -> None:
        super().__init__(session)
        self._step = WithheldStep(earlier_learners, _moments_of(session.lab.learners))

    @property
    def withheld_step(self) -> WithheldStep:
        return self._step

    @property
    def is_finished(self) -> bool:
        return self._step.position + 1 == len(self._step.moments)

    def advance(self) -> None:
        self._step = self._step._replace(position=self._step.position + 1)

    def footer_keys(self) -> dict[str, str]:
        return {">": "next beat", "space": "", "b": ""}


def _moments_of(learners: list[Learner]) -> tuple[Moment, ...]:
    """Return a step's stages. A return runs back a visit at a time, but a TD error reaches all at once."""
    visits = max((len(learner.explain().credited) for learner in learners if runs_back(learner)), default=0)
    flow = [Moment(Beat.FLOW, part) for part in range(min(visits, MAX_FLOW_MOMENTS))]
    if not 0 < visits <= MAX_FLOW_MOMENTS:
        flow.append(Moment(Beat.FLOW, ALL_THE_WAY))
    return Moment(Beat.MOVE, ARRIVED), Moment(Beat.REWARD), Moment(Beat.TARGET), *flow, Moment(Beat.CHANGE)


def next_beat(session: Session) -> None:
    """Show the next beat. After the last, or if no step is being told, begin to tell a step."""
    slow_step = session.modes.find(SlowStep)
    if slow_step and not slow_step.is_finished:
        slow_step.advance()
        return

    hidden_step = None if slow_step else session.modes.withheld_step
    if hidden_step:  # Telling it slowly is one way to reveal a step that was being predicted.
        earlier_learners = hidden_step.earlier_learners
    elif refusal := session.modes.active.refusal():
        raise InputError(refusal)
    else:
        earlier_learners = make_move_keeping_copies(session, session.lab.step)
    if earlier_learners:
        session.modes.leave_temporary_modes()
        session.modes.enter(SlowStep(session, earlier_learners))
