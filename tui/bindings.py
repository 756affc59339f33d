"""Looking up which keys work just now, among those of the modes, the page and the shared table."""

from collections.abc import Iterator
from typing import NamedTuple

from tdlab.tui.keymap import SHARED
from tdlab.tui.keys import Key
from tdlab.tui.pages.page import Page, Scope
from tdlab.tui.session import Session
from tdlab.tui.session.mode import Mode

type Owner = Page | Mode | Session  # A key's action is given its owner.

# For each scope of a page, these are the scopes of the shared keys that work on it.
SHARED_SCOPES: dict[Scope, tuple[Scope, ...]] = {
    "lab": ("lab", "settings", "general"),
    "settings": ("settings", "general"),
    "general": ("general",),
}


class ActiveSection(NamedTuple):
    """Some keys that work just now, with the page, mode or session that their actions are given."""

    heading: str
    keys: list[Key]
    owner: Owner


class Binding(NamedTuple):
    """A key that works just now, with the page, mode or session that its action is given."""

    key: Key
    owner: Owner


def sections_on(session: Session) -> Iterator[ActiveSection]:
    """Yield the keys that work just now, in order of precedence."""
    for section in sections_in_reach(session):
        yield section._replace(keys=[key for key in section.keys if key.is_available(session)])


def sections_in_reach(session: Session) -> list[ActiveSection]:
    """Return the modes' keys, then the page's, then the shared ones that its scope allows."""
    page = session.page
    sections = []
    if page.shows_mode:
        sections += [ActiveSection(mode.TITLE, mode.KEYS, mode) for mode in session.modes]
    sections.append(ActiveSection(page.TITLE, page.KEYS, page))
    for heading, scope, keys in SHARED:
        if scope in SHARED_SCOPES[page.SCOPE]:
            sections.append(ActiveSection(heading, keys, session))
    return sections


def find_key(session: Session, name: str) -> Binding | None:
    """Return what the key with this name does just now, or None if it does nothing."""
    for section in sections_in_reach(session):
        for key in section.keys:
            if name in key.actions and key.is_available(session):
                return Binding(key, section.owner)
    return None
