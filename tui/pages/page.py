"""The base class of pages. Each page has its own state, its own keys, and its drawing."""

from typing import ClassVar, Literal

from tdlab.lab.setup import Setup
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.keys import Key
from tdlab.tui.session import Session

# Which of the shared keys work on a page: those that move the lab, those that only set it up, or neither.
Scope = Literal["lab", "settings", "general"]


class Page:
    """One view on the session's stack. A subclass must draw itself, and may handle any of the events."""

    TITLE: ClassVar[str]
    SCOPE: ClassVar[Scope] = "lab"
    KEYS: ClassVar[list[Key]] = []
    FOOTER: ClassVar[str]  # The keys that the footer offers. The last are dropped if room is short.
    WIDE_FOOTER: ClassVar[str] = ""  # More keys, which follow those for world, method, why and compare.
    SHOWS_PROGRESS: ClassVar[bool] = True  # The lab's episode and step bear on what the page shows.
    OVERLAY: ClassVar[bool] = False  # An overlay only covers the page beneath, and changes nothing there.

    def __init__(self, session: Session) -> None:
        self.session = session
        self.due: float | None = None  # The time at which `tick` should next be called, if any.

    @property
    def setup(self) -> Setup:
        """The settings that the header shows."""
        return self.session.lab.now

    @property
    def heading(self) -> str:
        """What the header says in place of the lab's settings, if the page has nothing to do with them."""
        return ""

    @property
    def shows_mode(self) -> bool:
        """Whether a lesson, a question or a poll is on view beside this page, and so gets its keys."""
        return self.SCOPE != "general"

    @property
    def is_tunable(self) -> bool:
        """Whether the lab's parameters can be changed from this page."""
        return self.SCOPE != "general"

    def footer_keys(self) -> dict[str, str]:
        """Return the keys to offer, most needed first, each with its word or "" for its usual one."""
        return dict.fromkeys(self.FOOTER.split(), "")

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        """Draw the page in the area. With `audience`, the frame is for a class or for a saved picture."""
        raise NotImplementedError

    def tick(self) -> None:
        """Check on any work that the page has running in the background."""

    def follow_setup(self) -> None:
        """Catch up with a change that the user has made to the lab's setup."""

    def click(self, state: int) -> None:
        """Handle a click on a state's tile."""

    def drag(self, state: int) -> None:
        """Handle the mouse moving over a state's tile with a button held down."""

    def scroll(self, by: int) -> None:
        """Handle the mouse wheel. `by` is a number of lines, and is negative for scrolling up."""

    def tune(self, name: str, up: bool) -> bool:
        """Handle a key that raises or lowers the named parameter. Return False to leave it to the lab."""
        return False

    def escape(self) -> None:
        """Stop any work that is running, or else go back to the page beneath."""
        if self.session.is_running and not self.OVERLAY:
            self.session.stop_running()
        else:
            self.session.pages.close_top()

    def close(self) -> None:
        """Clean up, as the page leaves the stack."""
