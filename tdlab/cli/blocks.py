"""The blocks that a worksheet is made of. Each holds plain text, and writes itself as Markdown or as HTML."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from math import ceil
from typing import Protocol

from tdlab.cli.web_page import Html, join, markup
from tdlab.tui.drawing.glyphs import printable

MARKDOWN_PUNCTUATION = re.compile(r"([\\`*_\[\]<>|&~$])")
MAX_ANSWERS_IN_A_ROW = 10  # With more, the cells on a sheet of paper are too narrow to write in.


class Block(Protocol):
    def markdown_lines(self) -> list[str]:
        """Return the block's lines of Markdown, with the blank line that ends it."""

    def html(self) -> Html: ...


def markdown_lines(blocks: Iterable[Block]) -> list[str]:
    return [line for block in blocks for line in block.markdown_lines()]


@dataclass
class Heading:
    text: str
    level: int = 2

    def markdown_lines(self) -> list[str]:
        hashes = "#" * self.level
        return [f"{hashes} {_escape_markdown(self.text)}", ""]

    def html(self) -> Html:
        return markup(t"<h{self.level}>{self.text}</h{self.level}>")


@dataclass
class Label:
    """A minor heading, such as "Episode 1"."""

    text: str

    def markdown_lines(self) -> list[str]:
        return [f"**{_escape_markdown(self.text)}**", ""]

    def html(self) -> Html:
        return markup(t"<h3>{self.text}</h3>")


@dataclass
class Paragraph:
    text: str

    def markdown_lines(self) -> list[str]:
        return [_escape_markdown(self.text), ""]

    def html(self) -> Html:
        return markup(t"<p>{self.text}</p>")


class NameLine:
    """A line for the student's name. Only HTML has one, since only HTML is laid out for paper."""

    def markdown_lines(self) -> list[str]:
        return []

    def html(self) -> Html:
        return Html('<p class="name-line">Name:</p>')


@dataclass
class Formula:
    text: str

    def markdown_lines(self) -> list[str]:
        return [f"`{self.text}`", ""]

    def html(self) -> Html:
        return markup(t"<p><code>{self.text}</code></p>")


@dataclass
class Preformatted:
    """Lines in a monospaced font. Several lines are aligned with each other, and so must not be wrapped."""

    lines: Sequence[str]

    def markdown_lines(self) -> list[str]:
        indented_lines = [f"    {printable(line)}".rstrip() for line in self.lines]
        return [*indented_lines, ""]

    def html(self) -> Html:
        text = "\n".join(self.lines)
        if len(self.lines) == 1:
            return markup(t"<pre>{text}</pre>")
        longest_line = max(map(len, self.lines))
        return markup(t'<pre class="aligned" style="--columns: {longest_line}">{text}</pre>')


@dataclass
class LabelledLists:
    """Several short lists, which stand side by side in HTML."""

    items_by_label: dict[str, list[str]]

    def markdown_lines(self) -> list[str]:
        lines = []
        for label, items in self.items_by_label.items():
            lines += Label(label).markdown_lines()
            lines += [f"- {_escape_markdown(item)}" for item in items]
            lines.append("")
        return lines

    def html(self) -> Html:
        lists = []
        for label, items in self.items_by_label.items():
            list_items = join(markup(t"<li>{item}</li>") for item in items)
            lists.append(markup(t"<div>{Label(label).html()}<ul>{list_items}</ul></div>"))
        return markup(t'<div class="lists">{join(lists)}</div>')


@dataclass
class _Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown_lines(self) -> list[str]:
        separator = ["---"] * len(self.headings)
        rows = (self.headings, separator, *self.rows)
        lines = ["| " + " | ".join(map(_escape_markdown, row)) + " |" for row in rows]
        return [*lines, ""]

    def _html_rows(self, columns: Sequence[int]) -> Html:
        """Return the rows, with only the columns at these indices. A row of blank headings is left out."""
        rows = []
        if any(self.headings):
            rows.append(join(markup(t"<th>{self.headings[column]}</th>") for column in columns))
        for row in self.rows:
            rows.append(join(markup(t"<td>{row[column]}</td>") for column in columns))
        return join(markup(t"<tr>{cells}</tr>") for cells in rows)


class MapTable(_Table):
    """A world's map, with a cell for each state."""

    def html(self) -> Html:
        column_count = len(self.headings)
        rows = self._html_rows(range(column_count))
        return markup(t'<table class="map" style="--columns: {column_count}">{rows}</table>')


class AnswerTable(_Table):
    """A table with room to write in. Its first column names the rows."""

    def html(self) -> Html:
        """Return the table, divided evenly into several if it is too wide. Each has the first column."""
        answer_columns = range(1, len(self.headings))
        table_count = ceil(len(answer_columns) / MAX_ANSWERS_IN_A_ROW)
        columns_per_table = ceil(len(answer_columns) / table_count)
        tables = []
        for columns in batched(answer_columns, columns_per_table, strict=False):
            rows = self._html_rows([0, *columns])
            tables.append(markup(t'<table class="answer-table">{rows}</table>'))
        return join(tables)


def _escape_markdown(text: str) -> str:
    """Return text, such as a state's name, in a form that neither Markdown nor a terminal will interpret."""
    return MARKDOWN_PUNCTUATION.sub(r"\\\1", printable(text))
