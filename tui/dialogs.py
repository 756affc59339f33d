"""The two dialogs, a picker and a form, as Textual screens. Text from outside is never read as markup."""

import textwrap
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
from tdlab.tui.matching import matching_choices

MAX_INPUT_LENGTH = 2000
DIALOG_WIDTH = 80
BORDER_AND_SCROLLBAR_WIDTH = 3
BORDER_AND_INPUT_HEIGHT = 3
COLUMN_GAP = "  "
NO_MATCH = "Nothing matches. Try fewer words, or other ones."


def _literal(text: str) -> Content:
    """Return the text in a form that Textual shows as it is, with no markup or control characters."""
    return Content(printable(text))


def _text_input(value: str = "", placeholder: str = "", name: str | None = None) -> Input:
    text_input = Input(printable(value), placeholder, name=name, compact=True, max_length=MAX_INPUT_LENGTH)
    text_input.cursor_blink = False  # Blinking would send bytes while the app is idle.
    return text_input


class Dialog(ModalScreen[str]):
    """A box over the page, which escape or a click outside it closes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("down", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
    ]
    AUTO_FOCUS = "Input"

    def make_box(self, title: str, key_hints: str) -> Vertical:
        box = Vertical(classes="dialog")
        box.styles.width = DIALOG_WIDTH
        box.border_title = _literal(title)
        box.border_subtitle = _literal(key_hints)
        return box

    def on_click(self, event: Click) -> None:
        if event.widget is self:
            self.dismiss()


class Picker(Dialog):
    """A list that typing narrows. `Dialogs.pick` describes the arguments."""

    def __init__(
        self, title: str, choices: Sequence[Choice], current: str, free_text_hint: str, explanation: str
    ) -> None:
        super().__init__()
        self._title = title
        self._choices = choices
        self._current = current
        self._free_text_hint = free_text_hint
        self._explanation = explanation
        self._rows: list[Choice | str] = []  # A string is a heading, which cannot be chosen.
        self._highlighted_row = 0
        self._kind_width = max((len(choice.kind) for choice in choices), default=0)
        self._label_width = max((len(choice.label) for choice in choices if choice.detail), default=0)
        preview_lines = max((len(choice.preview) for choice in choices), default=0)
        self._preview_height = preview_lines + 1 if preview_lines else 0  # It has a border above it.

    def compose(self) -> ComposeResult:
        with self.make_box(self._title, "arrows move, enter picks, esc cancels"):
            if self._explanation:
                yield Label(_literal(self._explanation), id="explanation")
            yield _text_input(placeholder=self._placeholder)
            yield OptionList(compact=True)
            if self._preview_height:
                preview = Label(id="preview")
                preview.styles.height = self._preview_height
                yield preview

    @property
    def _placeholder(self) -> str:
        if self._explanation:
            return self._free_text_hint
        if self._free_text_hint:
            return f"type a name {self._free_text_hint}"
        return "type to search"

    @property
    def _row_width(self) -> int:
        return min(DIALOG_WIDTH, self.app.size.width) - BORDER_AND_SCROLLBAR_WIDTH

    def on_mount(self) -> None:
        self.query_one(OptionList).can_focus = False
        self._fit_list_to_screen()
        self._show_matches("")

    def on_resize(self) -> None:
        self._fit_list_to_screen()
        for index in range(len(self._rows)):
            self._redraw_row(index)

    def _fit_list_to_screen(self) -> None:
        """Give the list a fixed height, so that the box holds still while typing narrows it."""
        room = self.app.size.height - BORDER_AND_INPUT_HEIGHT - self._preview_height
        if self._explanation:
            explanation_lines = textwrap.wrap(self._explanation, max(1, self._row_width - 1))
            room -= len(explanation_lines) + 1
        height = min(len(self._rows_for("")), room)
        self.query_one(OptionList).styles.height = max(1, height)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._show_matches(event.value.strip())

    def _rows_for(self, typed: str) -> list[Choice | str]:
        """Return the matches for the typed text, or if there is none, the list under its headings."""
        matches = matching_choices(typed, self._choices, accepts_free_text=bool(self._free_text_hint))
        if typed:
            return [*matches] or [NO_MATCH]
        rows: list[Choice | str] = []
        for topic, choices in groupby(matches, lambda choice: choice.topic):
            if topic:
                rows.append(topic)
            rows.extend(choices)
        return rows

    def _show_matches(self, typed: str) -> None:
        self._rows = self._rows_for(typed)
        option_list = self.query_one(OptionList)
        option_list.clear_options()
        option_list.add_options(
            Option(self._row_content(row), disabled=isinstance(row, str)) for row in self._rows
        )
        index_of_value = {row.value: index for index, row in enumerate(self._rows) if isinstance(row, Choice)}
        if not typed and self._current in index_of_value:
            option_list.highlighted = index_of_value[self._current]
        else:
            option_list.highlighted = min(index_of_value.values(), default=None)

    def _row_content(self, row: Choice | str, is_highlighted: bool = False) -> Content:
        """Lay out a row: its kind, its label, its detail and, at the right edge, its key."""
        if isinstance(row, str):
            return _literal(row)
        pointer = "> " if is_highlighted else "  "  # This shows the highlight where there are no colours.
        kind = row.kind.ljust(self._kind_width) + COLUMN_GAP if row.kind else ""
        label = row.label if row.kind else row.label.ljust(self._label_width)
        content = Content.assemble(pointer, kind, (printable(label), "bold"))
        if row.detail:
            content += _literal(COLUMN_GAP + row.detail)
        if not row.key:
            return content
        key = f"{COLUMN_GAP}key {row.key}"
        return content.truncate(max(1, self._row_width - len(key)), ellipsis=True, pad=True) + _literal(key)

    def _redraw_row(self, index: int) -> None:
        option_list = self.query_one(OptionList)
        content = self._row_content(self._rows[index], is_highlighted=index == option_list.highlighted)
        option_list.replace_option_prompt_at_index(index, content)

    def on_option_list_option_highlighted(self) -> None:
        """Move the pointer to the highlighted row, and show that row's preview."""
        option_list = self.query_one(OptionList)
        index = option_list.highlighted
        if index is None:
            return
        if self._highlighted_row < len(self._rows):
            self._redraw_row(self._highlighted_row)
        self._redraw_row(index)
        self._highlighted_row = index

        row = self._rows[index]
        if self._preview_height and isinstance(row, Choice):
            self.query_one("#preview", Label).update(Content("\n".join(map(printable, row.preview))))
        if index == 1 and isinstance(self._rows[0], str):  # The first heading should show too.
            option_list.scroll_home(animate=False)

    def action_move(self, by: int) -> None:
        option_list = self.query_one(OptionList)
        if by > 0:
            option_list.action_cursor_down()
        else:
            option_list.action_cursor_up()

    def on_input_submitted(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        row = self._rows[event.option_index]
        if self.is_active and isinstance(row, Choice):
            self.dismiss(row.value)


class Form(Dialog):
    """Labelled lines of text. If `then` raises an InputError, the form stays open and shows its message."""

    def __init__(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], None]) -> None:
        super().__init__()
        self._title = title
        self._fields = fields
        self._then = then

    def compose(self) -> ComposeResult:
        key_hints = "enter applies, esc cancels"
        if len(self._fields) > 1:
            key_hints = f"arrows move, {key_hints}"
        label_width = max(len(field.label) for field in self._fields)
        with self.make_box(self._title, key_hints):
            with VerticalScroll(can_focus=False):
                for field in self._fields:
                    with Horizontal():
                        yield Label(" ", classes="mark")
                        yield Label(_literal(f" {field.label.ljust(label_width)}{COLUMN_GAP}"))
                        yield _text_input(field.value, name=field.name)
            yield Label(id="hint")

    def action_move(self, by: int) -> None:
        if by > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        """Show the hint for the field that has the focus, and mark it for a terminal with no colours."""
        for mark in self.query(".mark").results(Label):
            mark.update(">" if mark.parent is event.widget.parent else " ")
        hints = {field.name: field.hint for field in self._fields}
        self._show_hint(hints.get(event.widget.name or "", ""))

    def on_input_submitted(self) -> None:
        if not self.is_active:
            return
        values = {str(text_input.name): text_input.value.strip() for text_input in self.query(Input)}
        try:
            self._then(values)
        except InputError as error:
            self._show_hint(str(error), is_error=True)

    def _show_hint(self, text: str, is_error: bool = False) -> None:
        hint = self.query_one("#hint", Label)
        hint.set_class(is_error, "error")
        hint.update(_literal(text))
