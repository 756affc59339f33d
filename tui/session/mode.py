"""The base class of modes, and the stack that holds them. The modes themselves are in `tui/modes`.

A mode is what the user is in the middle of: exploring, a lesson, predicting a step, stepping slowly, or a
poll. The mode on top of the stack is the active one, and has the first say in what a key means. Modes nest
because a lesson may ask for a prediction, and a teacher may put that prediction to the class as a poll.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from tdlab.lab.learner import Learner
from tdlab.learning.method import Algorithm
from tdlab.lessons.spotlight import Spot
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.keys import Key
from tdlab.tui.questions import Guess
from tdlab.tui.session.animation import Moment

if TYPE_CHECKING:
    from tdlab.tui.session.session import Session


class WithheldStep(NamedTuple):
    """A step that has been taken, but whose updates may not all be shown yet."""

    earlier_learners: list[Learner]  # These are copies from just before the step.
    moments: tuple[Moment, ...] = ()  # If the step is being told slowly, these are its stages.
    position: int = 0  # This is the index in `moments` of the stage on the screen.

    @property
    def moment(self) -> Moment | None:
        return self.moments[self.position] if self.moments else None


class Guidance(NamedTuple):
    """What a mode that leads the user, such as a lesson, asks of the page."""

    spotlight: tuple[Spot, ...] = ()  # If there are any, the rest of the simulator is dimmed.
    hides_sums: bool = False
    hides_verdicts: bool = False
    prefers_maps: bool = False  # If rows are short, the backup diagram is left out before the maps shrink.
    scripted_moves: tuple[tuple[int, int], ...] = ()  # The step and action of each move that the mode drove.


class Mode:
    """A subclass overrides only what it changes. The rest is left to the modes beneath, and the page."""

    TITLE: ClassVar[str]
    KEYS: ClassVar[list[Key]] = []  # Their actions are given the mode.
    # A temporary mode is about one step. It ends when the lab changes, or at any key that it does not expect.
    IS_TEMPORARY: ClassVar[bool] = False

    def __init__(self, session: Session) -> None:
        self.session = session

    @property
    def withheld_step(self) -> WithheldStep | None:
        return None

    @property
    def guess(self) -> Guess | None:
        """The answer that typing now edits, if a question is being asked."""
        return None

    @property
    def guidance(self) -> Guidance | None:
        return None

    @property
    def coming_algorithms(self) -> list[Algorithm]:
        """The algorithms that the mode will need later, so that they can be compiled in advance."""
        return []

    @property
    def due(self) -> float | None:
        """The time at which `tick` should next be called, if any."""
        return None

    def tick(self) -> None:
        """Do whatever the mode does by the clock."""

    def footer_keys(self) -> dict[str, str]:
        """Return the keys to offer, most needed first, each with its word or "" for its usual one."""
        raise NotImplementedError

    def refusal(self) -> str:
        """Return why no key or click may end this mode just now, or "" if one may."""
        return ""

    def intercept(self, key_name: str) -> bool:
        """Hear of any key before it is looked up, and return True if the key is to do nothing more."""
        return False

    def before_key(self, key: Key) -> None:
        """Take note of a key that is about to act."""

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> Rect:
        """Draw anything of the mode's own, and return the part of the area that is left for the page."""
        return area

    def close(self) -> None:
        """Clean up, as the mode leaves the stack."""


class ModeStack:
    """The modes that have been entered. Iterating gives the active one first."""

    def __init__(self, first: Mode) -> None:
        self._modes = [first]

    def __iter__(self) -> Iterator[Mode]:
        return iter(self._modes[::-1])

    @property
    def active(self) -> Mode:
        return self._modes[-1]

    @property
    def withheld_step(self) -> WithheldStep | None:
        return next((mode.withheld_step for mode in self if mode.withheld_step), None)

    @property
    def guess(self) -> Guess | None:
        return next((mode.guess for mode in self if mode.guess), None)

    @property
    def guidance(self) -> Guidance | None:
        return next((mode.guidance for mode in self if mode.guidance is not None), None)

    def find[Kind: Mode](self, mode_class: type[Kind]) -> Kind | None:
        """Return the mode of this class, whether it is active or lies beneath the active one."""
        return next((mode for mode in self if isinstance(mode, mode_class)), None)

    def enter(self, mode: Mode) -> None:
        self._modes.append(mode)

    def leave(self, mode: Mode) -> None:
        """Leave a mode, and any that were entered after it. Nothing happens if it has already ended."""
        while mode in self._modes[1:]:
            self._modes.pop().close()

    def leave_temporary_modes(self) -> None:
        while self.active.IS_TEMPORARY:
            self.leave(self.active)

    def suspend(self) -> list[Mode]:
        """Take away all but the first mode, and return them so that they can be entered again later."""
        self.leave_temporary_modes()
        suspended = self._modes[1:]
        del self._modes[1:]
        return suspended
