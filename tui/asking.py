"""How an action asks the user something, without knowing of Textual."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol


class Choice(NamedTuple):
    value: str
    label: str
    detail: str = ""
    preview: Sequence[str] = ()  # lines, shown while it is the one marked
    topic: str = ""  # a heading, over the choices in a row that share it


class Field(NamedTuple):
    name: str
    label: str
    value: str
    hint: str = ""


class Dialogs(Protocol):
    """An InputError from `then` is shown, and a form stays open to mend it."""

    def pick(
        self,
        title: str,
        choices: Sequence[Choice],
        then: Callable[[str], object],
        current: str = "",
        other: str = "",
        about: str = "",
    ) -> None:
        """With `other`, which says what else may be typed, any text is accepted. `about` heads the list."""

    def form(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], object]) -> None: ...

    def palette(self) -> None: ...

    def screen_size(self) -> tuple[int, int]: ...

    def repaint(self) -> None: ...

    def leave(self) -> None: ...
