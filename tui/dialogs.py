"""The picker and the form. Text from outside is never read as markup."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.events import Click, DescendantFocus
from textual.screen import ModalScreen
from textual.widgets import Input, Label, OptionList
from textual.widgets.option_list import Option

from tdlab.errors import InputError
from tdlab.tui.asking import Choice, Field
from tdlab.tui.drawing.glyphs import printable


def plain(text: str) -> Content:
    return Content(printable(text))


def _line(value: str = "", placeholder: str = "", name: str | None = None) -> Input:
    line = Input(printable(value), placeholder, name=name, compact=True, max_length=2000)
    line.cursor_blink = False  # a blink would send bytes while idle
    return line


class Dialog(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("down", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
    ]
    AUTO_FOCUS = "Input"

    def box(self, title: str, keys: str) -> Vertical:
        box = Vertical(classes="dialog")
        box.border_title, box.border_subtitle = plain(title), plain(keys)
        return box

    def on_click(self, event: Click) -> None:
        if event.widget is self:
            self.dismiss()


class Picker(Dialog):
    """A list that typing narrows."""

    def __init__(self, title: str, choices: Sequence[Choice], current: str, other: str, about: str) -> None:
        super().__init__()
        self._title, self._choices, self._current, self._other = title, choices, current, other
        self._about, self._listed, self._marked = about, list[Choice | None](), 0
        self._width = max((len(choice.label) for choice in choices), default=0)

    def compose(self) -> ComposeResult:
        with self.box(self._title, "arrows move, enter picks, esc cancels"):
            if self._about:
                yield Label(plain(self._about), id="about")
            yield _line(placeholder=self._other if self._about else f"type a name {self._other}")
            yield OptionList(compact=True)
            if rows := max((len(choice.preview) for choice in self._choices), default=0):
                preview = Label(id="preview")
                preview.styles.height = rows + 1
                yield preview

    def on_option_list_option_highlighted(self) -> None:
        options = self.query_one(OptionList)
        if (marked := options.highlighted) is None:
            return
        for index, choice in enumerate(self._listed):
            if choice and index in (self._marked, marked):
                options.replace_option_prompt_at_index(index, self._row(choice, index == marked))
            if choice and index == marked:
                for preview in self.query(Label).filter("#preview"):
                    preview.update(Content("\n".join(map(printable, choice.preview))))
        self._marked = marked
        if marked == 1:  # so that the first heading shows
            options.scroll_home(animate=False)

    def _row(self, choice: Choice, marked: bool = False) -> Content:
        """The mark is for a terminal with no colours."""
        label = f"{'>' if marked else ' '} {choice.label:<{self._width}}  "
        return Content.assemble((printable(label), "bold"), plain(choice.detail))

    def on_mount(self) -> None:
        self.query_one(OptionList).can_focus = False
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def _narrow(self, typed: str) -> None:
        wanted = typed.strip().casefold()

        def rank(choice: Choice) -> tuple[bool, bool, bool]:
            label = choice.label.casefold()
            return label != wanted, not label.startswith(wanted), wanted not in label

        found = [choice for choice in self._choices if wanted in f"{choice.label} {choice.detail}".casefold()]
        found.sort(key=rank)
        if self._other and wanted and not (found and wanted in found[0].label.casefold()):
            found.append(Choice(typed.strip(), typed.strip(), "as typed"))
        rows, self._listed = list[Option](), []
        for topic, choices in groupby(found, lambda choice: "" if wanted else choice.topic):
            if topic:
                rows.append(Option(plain(topic), disabled=True))
                self._listed.append(None)
            for choice in choices:
                rows.append(Option(self._row(choice)))
                self._listed.append(choice)
        places = {choice.value: index for index, choice in enumerate(self._listed) if choice}
        first = min(places.values(), default=0)
        options = self.query_one(OptionList).clear_options().add_options(rows)
        options.highlighted = first if wanted else places.get(self._current, first)

    def action_move(self, by: int) -> None:
        options = self.query_one(OptionList)
        (options.action_cursor_down if by > 0 else options.action_cursor_up)()

    def on_input_submitted(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active and (choice := self._listed[event.option_index]):
            self.dismiss(choice.value)


class Form(Dialog):
    """Labelled lines of text. It stays open, with the message, until `then` accepts them."""

    def __init__(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], None]) -> None:
        super().__init__()
        self._title, self._fields, self._then = title, fields, then

    def compose(self) -> ComposeResult:
        moves = "arrows move, " if len(self._fields) > 1 else ""
        width = max(len(field.label) for field in self._fields) + 3
        with self.box(self._title, f"{moves}enter applies, esc cancels"):
            with VerticalScroll(can_focus=False):
                for field in self._fields:
                    with Horizontal():
                        label = Label(plain(f" {field.label}"))
                        label.styles.width = width
                        yield label
                        yield _line(field.value, name=field.name)
            yield Label(id="hint")

    def action_move(self, by: int) -> None:
        (self.focus_next if by > 0 else self.focus_previous)()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        self._hint(next((field.hint for field in self._fields if field.name == event.widget.name), ""))

    def on_input_submitted(self) -> None:
        try:
            if self.is_active:
                self._then({str(line.name): line.value.strip() for line in self.query(Input)})
        except InputError as error:
            self._hint(str(error), alarm=True)

    def _hint(self, text: str, alarm: bool = False) -> None:
        self.query_one("#hint", Label).set_class(alarm, "alarm").update(plain(text))
