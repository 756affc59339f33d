"""The bottom line: the keys that are worth offering just now."""

from typing import NamedTuple

from tdlab.tui.bindings import sections_on
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect
from tdlab.tui.keys import Key
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session

BAR = s.on(s.BAR)
TEACHING_KEYS = ("Q", "#", "U", "I", "Y")
FOLLOW_KEY = "y"
SPEED_KEY = "-"
HELP_KEY = "?"
KEYS_BEFORE_TEACHING_KEYS = 2
GAP = 2  # The columns between two hints.


class Hint(NamedTuple):
    """One entry of the footer, such as `-/+ 4/s`."""

    label: str  # The key or keys, as they are shown.
    word: str  # What they do.
    key_name: str  # The key that a click presses.

    @property
    def width(self) -> int:
        return len(self.label) + 1 + len(self.word)


def draw_footer(canvas: Canvas, area: Rect, session: Session) -> None:
    """Draw as many hints as fit. The last one, which is for the help, is always drawn, at the right."""
    canvas.fill(area, style=BAR)
    *hints, last_hint = _hints(session)
    limit = area.right - last_hint.width - GAP + 1
    x = area.x + 1
    for hint in hints:
        if x + hint.width + GAP > limit:
            break
        x = _draw_hint(canvas, x, area.y, hint) + GAP
    _draw_hint(canvas, area.right - last_hint.width - 1, area.y, last_hint)


def _draw_hint(canvas: Canvas, x: int, y: int, hint: Hint) -> int:
    """Draw a hint that can be clicked, and return the column after it."""
    end = canvas.spans(x, y, [(hint.label, s.KEY | BAR), (f" {hint.word}", s.DIM | BAR)])
    canvas.click_targets.append(ClickTarget(Rect(x, y, end - x, 1), hint.key_name))
    return end


def _hints(session: Session) -> list[Hint]:
    """Return a hint for each offered key that is of use now, with the most needed first."""
    words = _offered_keys(session)
    page_keys = list(words)
    key_names = [
        FOLLOW_KEY,
        *page_keys[:KEYS_BEFORE_TEACHING_KEYS],
        *_teaching_keys(session),
        *page_keys[KEYS_BEFORE_TEACHING_KEYS:],
        HELP_KEY,
    ]
    words[SPEED_KEY] = f"{session.playback.speed:,}/s"

    active_keys = _active_keys(session)
    hints = []
    for name in key_names:
        key = active_keys.get(name)
        if key and key.is_useful(session):
            hints.append(Hint(_label(key), words.get(name) or key.hint, name))
    return hints


def _offered_keys(session: Session) -> dict[str, str]:
    """Return the names of the keys to offer, in order of need, each with its word or "" for its usual one."""
    page = session.page
    return session.modes.active.footer_keys() if page.shows_mode else page.footer_keys()


def _teaching_keys(session: Session) -> tuple[str, ...]:
    """Return the names of the keys for running a class that suit this page. They are active only in one."""
    if session.open_poll:
        return ()
    if isinstance(session.page, Simulator):
        return TEACHING_KEYS
    return ("Q",) if session.modes.guess else ()


def _active_keys(session: Session) -> dict[str, Key]:
    """Return each key that works now, by name. Earlier sections of the key table take precedence."""
    sections = reversed(list(sections_on(session)))
    return {name: key for section in sections for key in section.keys for name in key.actions}


def _label(key: Key) -> str:
    """Return how a key is shown. Its first two names are shown as a pair, as in `a/A`, if equally long."""
    if key.label:
        return key.label
    first, *others = key.actions
    if not others or len(others[0]) != len(first):
        return first
    separator = " " if first == "[" else "/"
    return f"{first}{separator}{others[0]}"
