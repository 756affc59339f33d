"""A row of the key table. The help, the footer, the search and the docs are all made from these rows."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from tdlab.envs.world import DIRECTIONS

# An action is given whatever owns its key: a page, a mode, or for a shared key the session.
type Action = Callable[[Any], object]
type Condition = Callable[[Any], object]  # This is always given the session.


class Timing(Enum):
    """When a key acts, if the lab is still replaying."""

    AFTER_REPLAY = auto()
    RESTARTS_REPLAY = auto()  # A key that tunes a parameter need not wait for a replay that it will redo.
    AT_ONCE = auto()


@dataclass(frozen=True)
class Key:
    """One key, or a few related ones, each with its action."""

    actions: dict[str, Action]
    meaning: str
    hint: str = ""  # This is its word in the footer.
    label: str = ""  # This is shown in place of the keys' names.
    variants: tuple[str, ...] = ()  # These tell the keys apart, as "down" and "up" do.
    keywords: str = ""  # The search finds it by these everyday words too.
    is_available: Condition = lambda session: True
    is_useful: Condition = lambda session: True  # If not, it works, but the footer leaves it out.
    keeps_mode: bool = False  # It does not end a prediction, a slow step or a poll.
    timing: Timing = Timing.AFTER_REPLAY

    @property
    def name(self) -> str:
        """The keys' names, as the help and the docs show them."""
        return self.label or " ".join(self.actions)

    @property
    def described(self) -> str:
        """The meaning, followed by what tells the keys apart."""
        return f"{self.meaning}: {', '.join(self.variants)}" if self.variants else self.meaning


at_once = partial(Key, timing=Timing.AT_ONCE)


def arrows(action: Callable[..., object], meaning: str, hint: str = "") -> Key:
    """Return a row for the four arrow keys, whose action is also given a `direction`."""
    actions: dict[str, Action] = {direction: partial(action, direction=direction) for direction in DIRECTIONS}
    return Key(actions, meaning, hint, label="arrows")
