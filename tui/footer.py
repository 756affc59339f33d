"""The bottom line, which offers the most useful keys and keeps each of them in one place."""

from functools import lru_cache
from typing import NamedTuple

from tdlab.tui.bindings import sections_in_reach
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect
from tdlab.tui.drawing.glyphs import width_of
from tdlab.tui.keys import Key
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.pages.page import Page
from tdlab.tui.session import Session

BAR = s.on(s.BAR)
MARGIN = 1
GAP = 2  # The columns between two hints.

# Each of these maps a key's name to its word in the footer, or to "" for the word in the key table.
type Offer = dict[str, str]
MAIN_KEYS: Offer = dict.fromkeys(("w", "m", "i", "c"), "")
TEACHER_KEYS: Offer = dict.fromkeys(("Q", "#", "I", "Y", "U"), "")
STUDENT_KEYS: Offer = {"y": ""}


class Hint(NamedTuple):
    """One entry of the footer, such as `b back`."""

    label: str  # The key or keys, as they are shown.
    word: str  # What they do.
    key_name: str  # The key that a click presses.

    @property
    def width(self) -> int:
        return width_of(f"{self.label} {self.word}")


# An offered key may have several rows in the key tables. The first that is available is the one that acts.
type Candidates = list[tuple[Key, Hint]]
_candidates_by_situation: dict[object, list[Candidates]] = {}


def draw_footer(canvas: Canvas, area: Rect, session: Session) -> None:
    """Draw as many hints as fit, beginning with the most needed."""
    canvas.paste_canvas(area.y, _footer_row(_hints(session), area.width, area.y))


@lru_cache(maxsize=16)
def _footer_row(hints: tuple[Hint, ...], width: int, screen_row: int) -> Canvas:
    """Return the footer as a canvas of one row, whose click targets are placed on `screen_row`."""
    row = Canvas(width, 1)
    row.fill(row.area, style=BAR)
    x = MARGIN
    for hint in hints:
        if x + hint.width > width:
            break
        row.spans(x, 0, [(hint.label, s.KEY | BAR), (f" {hint.word}", s.DIM | BAR)])
        row.click_targets.append(ClickTarget(Rect(x, screen_row, hint.width, 1), hint.key_name))
        x += hint.width + GAP
    return row


def _hints(session: Session) -> tuple[Hint, ...]:
    """Return a hint for each offered key that works and is of use now."""
    hints = []
    for candidates in _offered_candidates(session):
        for key, hint in candidates:
            if key.is_available(session):
                if key.is_useful(session):
                    hints.append(hint)
                break
    return tuple(hints)


def _offered_candidates(session: Session) -> list[Candidates]:
    """Return the rows of the key tables for each offered key. They are looked up once for each situation."""
    offer = _offer(session)
    situation = (type(session.page), *map(type, session.modes), *offer.items())
    if situation not in _candidates_by_situation:
        keys = [key for section in sections_in_reach(session) for key in section.keys]
        _candidates_by_situation[situation] = [
            [(key, Hint(_label(key), word or key.hint, name)) for key in keys if name in key.actions]
            for name, word in offer.items()
        ]
    return _candidates_by_situation[situation]


def _offer(session: Session) -> Offer:
    """Return the keys to offer, in order. The header offers the help, so it is not among them."""
    page = session.page
    mode = session.modes.active
    if page.shows_mode and not isinstance(mode, Exploring):
        return _mode_offer(session, mode.footer_keys())
    if not session.pages.shows_first:
        return {"escape": ""} | page.footer_keys() | MAIN_KEYS | STUDENT_KEYS | _later_keys(page)
    if session.classroom:
        return {"space": ""} | MAIN_KEYS | TEACHER_KEYS | {"q": ""} | page.footer_keys()
    if session.guest:
        return {"space": ""} | MAIN_KEYS | STUDENT_KEYS | {"q": ""} | page.footer_keys()
    return page.footer_keys()


def _later_keys(page: Page) -> Offer:
    return dict.fromkeys([*page.WIDE_FOOTER.split(), "/", "q"], "")


def _mode_offer(session: Session, mode_keys: Offer) -> Offer:
    """Return a mode's keys, together with any keys for a class that suit the page."""
    if not session.classroom or session.open_poll:
        return STUDENT_KEYS | mode_keys
    if not (session.pages.shows_first or session.modes.guess):
        return mode_keys
    # Asking the class comes second, so that a narrow terminal does not lose it.
    first_key = dict(list(mode_keys.items())[:1])
    return first_key | {"Q": ""} | mode_keys | (TEACHER_KEYS if session.pages.shows_first else {})


def _label(key: Key) -> str:
    """Return how a key is shown. Its first two names are shown as a pair, as in `a/A`, if equally long."""
    if key.label:
        return key.label
    first, *others = key.actions
    if not others or len(others[0]) != len(first):
        return first
    separator = " " if first in "[(" else "/"
    return f"{first}{separator}{others[0]}"
