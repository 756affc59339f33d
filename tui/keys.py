"""A row of the key table. The help, the footer, the palette and the docs are made from these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from tdlab.envs.world import DIRECTIONS

Action = Callable[[Any], object]  # given the page, for a page's own key; else the session


@dataclass(frozen=True)
class Key:
    """A key or a few, each with its action."""

    actions: dict[str, Action]
    meaning: str
    hint: str = ""  # its word in the footer
    label: str = ""
    variants: tuple[str, ...] = ()  # tells the keys apart in the palette
    when: Callable[[Any], object] = lambda session: True
    useful: Callable[[Any], object] = lambda session: True  # if not, the footer leaves it out
    discreet: bool = False  # it leaves a hidden or half-told step as it is
    # Most keys wait for the lab to catch up. One that tunes cuts a replay short, to start another.
    turn: Literal["waits", "replays", "at once"] = "waits"

    @property
    def name(self) -> str:
        return self.label or " ".join(self.actions)

    @property
    def described(self) -> str:
        return f"{self.meaning}: {', '.join(self.variants)}" if self.variants else self.meaning


at_once = partial(Key, turn="at once")


def arrows(action: Callable[..., object], meaning: str, hint: str = "") -> Key:
    actions: dict[str, Action] = {direction: partial(action, direction=direction) for direction in DIRECTIONS}
    return Key(actions, meaning, hint, label="arrows")
