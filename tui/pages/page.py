"""What every page has: its own state, its own keys, and its drawing."""

from typing import ClassVar, Literal

from tdlab.lab.setup import Setup
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.keys import Key
from tdlab.tui.session import Session

# Which of the shared keys work on a page: those that move the lab, those that only set it up, or neither.
Scope = Literal["lab", "settings", "general"]


class Page:
    TITLE: ClassVar[str]
    SCOPE: ClassVar[Scope] = "lab"
    KEYS: ClassVar[list[Key]] = []
    FOOTER: ClassVar[str]  # the keys that the bottom line offers. Those at the end give way.
    OVERLAY: ClassVar[bool] = False  # it only covers the page beneath, and changes nothing there

    def __init__(self, session: Session) -> None:
        self.session = session
        self.due: float | None = None  # when `tick` is wanted

    @property
    def setup(self) -> Setup:
        """The settings that the status line shows."""
        return self.session.lab.now

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        raise NotImplementedError

    def tick(self) -> None:
        """Look at work that goes on elsewhere."""

    def click(self, state: int) -> None:
        """On a tile."""

    def drag(self, state: int) -> None:
        """Over a tile, with a button down."""

    def scroll(self, by: int) -> None:
        """By the mouse's wheel."""

    def tune(self, name: str, up: bool) -> bool:
        """A tuning key. True if the page has dealt with it."""
        return False

    def escape(self) -> None:
        """Stop what is running, or else go back."""
        if self.OVERLAY or not self.session.stop_work():
            self.session.pop()

    def close(self) -> None:
        """It is leaving the stack."""
