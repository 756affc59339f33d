"""The interface through which an action asks the user something, with no knowledge of Textual."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol


class Choice(NamedTuple):
    """One row of a picker."""

    value: str  # This is passed on if the row is chosen.
    label: str
    detail: str = ""
    preview: Sequence[str] = ()  # These lines are shown while the row is highlighted.
    topic: str = ""  # This is a heading, shown once over neighbouring rows that share it.
    name: str = ""  # This is what the command line calls it. Typing it is the best match of all.
    keywords: str = ""  # These everyday words find the row too, but are not shown.
    kind: str = ""  # In a list of mixed things, this says what the row is, such as "world".
    key: str = ""  # This key does the same as choosing the row.
    is_listed_at_first: bool = True  # If not, the row appears only when typing finds it.


class Field(NamedTuple):
    """One line of a form."""

    name: str
    label: str
    value: str
    hint: str = ""


class Dialogs(Protocol):
    """What a session needs from the app that shows it."""

    def pick(
        self,
        title: str,
        choices: Sequence[Choice],
        then: Callable[[str], object],
        current: str = "",
        free_text_hint: str = "",
        explanation: str = "",
    ) -> None:
        """Show a list, and call `then` with the chosen value. An InputError from `then` becomes a notice.

        The row whose value is `current` starts highlighted. If there is a `free_text_hint`, such as
        "or a path", then text that is not in the list is accepted too. An `explanation` goes above the list.
        """

    def form(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], object]) -> None:
        """Show a form, and call `then` with each field's text. An InputError from `then` keeps it open."""

    def screen_size(self) -> tuple[int, int]:
        """Return the terminal's columns and rows."""

    def repaint(self) -> None:
        """Draw the whole screen again."""

    def leave(self) -> None:
        """End the app."""
