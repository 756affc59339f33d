"""What a worksheet and its answer key say, and writing them as Markdown or HTML."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tdlab.cli.blocks import (
    AnswerTable,
    Block,
    Formula,
    Heading,
    Label,
    LabelledLists,
    MapTable,
    NameLine,
    Paragraph,
    Preformatted,
    markdown_lines,
)
from tdlab.cli.shared import say
from tdlab.cli.solutions import DECIMALS, Solution, solve
from tdlab.cli.web_page import Html, join, markup, web_page
from tdlab.envs.world import VOID, WALL, World
from tdlab.errors import InputError, quote
from tdlab.files import write_text
from tdlab.lab.saving import command_line
from tdlab.lab.setup import Setup
from tdlab.lab.spec import Spec
from tdlab.options import spell
from tdlab.outputs import check_outputs
from tdlab.tui.drawing.numbers import figure
from tdlab.tui.wording import title
lazy from tdlab.lessons.blinding import create_secret, read_secret, secret_number, secret_path
lazy from tdlab.lessons.worksheets import Exercise

MAX_MAP_CELLS = 400
CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # With no vowels or digits, a code is never a word or a number.
CODE_LENGTH = 6
DIGEST_BYTES = 32


class Answer(NamedTuple):
    """The value for one of the cells that a sheet leaves empty."""

    seed: int
    sheet: str
    method: str
    episode: int
    entry: str
    value: float


ANSWER_COLUMNS = Answer._fields


class Worksheet:
    """An exercise with its solutions.

    With a `secret`, the sheet is blind: it shows a code in place of its seed, and has no command.
    """

    def __init__(self, exercise: Exercise, seed: int, secret: bytes | None = None) -> None:
        self.setup = exercise.setup
        self.seed = seed
        self.is_blind = secret is not None
        self.solutions = [solve(exercise, index) for index in range(len(self.setup.specs))]
        self.name = str(seed) if secret is None else self._make_code(secret)

    def heading(self, key: bool) -> str:
        """Return the title of the answer key if `key` is set, or else of the sheet for the student."""
        kind = "Answer key" if key else "Worksheet"
        seed = f" (seed {self.seed})" if key and self.is_blind else ""
        return f"{kind} {self.name}{seed}: {self.setup.world.name}"

    def blocks(self, key: bool) -> list[Block]:
        """Return the contents of the answer key if `key` is set, or else of the sheet for the student."""
        blocks: list[Block] = [Heading(self.heading(key), level=1)]
        if key:
            blocks += self._key_blocks()
        else:
            blocks += [NameLine(), *self._question_blocks()]

        command = command_line(self.setup, for_anyone=True)
        may_show_command = key or not self.is_blind
        if command and may_show_command:
            blocks += [Paragraph("To step through it, run this and press space:"), Preformatted([command])]
        return blocks

    def answers(self) -> Iterator[Answer]:
        """Yield the answer for each cell that the sheet leaves empty."""
        for solution in self.solutions:
            for episode, values in enumerate(solution.values, 1):
                for entry, value in zip(solution.entries, values, strict=True):
                    yield Answer(self.seed, self.name, str(solution.spec), episode, entry, value)

    def _make_code(self, secret: bytes) -> str:
        """Return a blind sheet's name. It depends on the seed too, so identical sheets get separate files."""
        question_lines = markdown_lines(self._question_blocks())
        digest = secret_number(secret, self.seed, *question_lines).to_bytes(DIGEST_BYTES)
        return "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in digest[:CODE_LENGTH])

    def _question_blocks(self) -> list[Block]:
        """Return the body of the student's sheet. Episodes that all the methods share are listed once."""
        first_moves = self.solutions[0].moves
        share_episodes = all(solution.moves == first_moves for solution in self.solutions)
        blocks = [Paragraph(_describe_start(self.setup)), *_map_section(self.setup.world)]
        if share_episodes:
            blocks += [Heading("The episodes"), _episode_lists(first_moves)]
        for solution in self.solutions:
            blocks += _describe_method(solution.spec)
            if not share_episodes:
                blocks.append(_episode_lists(solution.moves))
            blocks.append(_estimates_table(solution, with_answers=False))
        return blocks

    def _key_blocks(self) -> list[Block]:
        """Return the body of the answer key: each method's arithmetic, and its table filled in."""
        blocks = []
        for solution in self.solutions:
            blocks += _describe_method(solution.spec)
            for number, updates in enumerate(solution.arithmetic, 1):
                blocks.append(Label(f"Episode {number}"))
                blocks += [Preformatted(lines) for lines in updates]
            blocks.append(_estimates_table(solution, with_answers=True))
        return blocks


def as_markdown(sheet: Worksheet, key: bool) -> str:
    """Return a sheet, or with `key` its answer key, as Markdown."""
    return "\n".join(markdown_lines(sheet.blocks(key)))


def as_html(sheets: Sequence[Worksheet], key: bool) -> str:
    """Return sheets, or with `key` their answer keys, as one HTML document. Each starts a printed page."""
    articles: list[Html] = []
    for sheet in sheets:
        contents = join(block.html() for block in sheet.blocks(key))
        articles.append(markup(t'<article class="sheet">\n{contents}\n</article>'))
    title_of_several = "Answer keys" if key else "Worksheets"
    document_title = sheets[0].heading(key) if len(sheets) == 1 else title_of_several
    return web_page(document_title, join(articles))


def read_or_create_secret() -> bytes:
    """Return the secret for blind sheets. A new one is announced, since it gives different sheets."""
    if create_secret():
        say(f"Made a secret in {secret_path()}. Keep it: the keys of blind sheets depend on it.")
    return read_secret()


def write_worksheets(sheets: Sequence[Worksheet], folder: Path, html: bool) -> None:
    """Write the sheets and their keys in separate subfolders, so that one can be handed out whole.

    Nothing is written if any of the files already exists with other contents.
    """
    seed_digits = len(str(max(sheet.seed for sheet in sheets)))
    suffix = ".html" if html else ".md"
    texts: dict[Path, str] = {}
    for sheet in sheets:
        name = sheet.name if sheet.is_blind else sheet.name.zfill(seed_digits)
        sheet_path = folder / "sheets" / f"sheet-{name}{suffix}"
        key_path = folder / "keys" / f"key-{name}{suffix}"
        for path, key in ((sheet_path, False), (key_path, True)):
            texts[path] = as_html([sheet], key) if html else as_markdown(sheet, key)

    check_outputs(*texts)
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError(
                f"{quote(path)} exists and is different, so nothing was written. Use another folder."
            )

    for path, text in texts.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {quote(path.parent)}: {error.strerror}.") from error
        write_text(path, text)


# The parts of a sheet.


def _describe_start(setup: Setup) -> str:
    """Return the opening paragraph, which gives γ and the first estimates."""
    subject = "Every estimate"
    if setup.init.named:
        named = ", ".join(f"{name} = {spell(value)}" for name, value in setup.init.named)
        subject = f"The first estimates are {named}. Any other"
    start = "its true value" if setup.init.rest == "true" else spell(setup.init.rest)
    return (
        f"γ = {spell(setup.gamma)}. {subject} starts at {start}, "
        "and an end is worth 0. Keep four or five figures."
    )


def _map_section(world: World) -> list[Block]:
    """Return a section that shows the world's map as a table, or nothing unless it has one small map."""
    layout = world.layout
    has_one_map = not layout.is_list and len(layout.cells) == 1
    if not has_one_map or layout.cells.size > MAX_MAP_CELLS:
        return []
    rows = [[_label_cell(world, cell) for cell in row] for row in layout.cells[0].tolist()]
    headings = layout.column_labels or [""] * len(rows[0])
    return [Heading("The world"), MapTable(headings, rows)]


def _label_cell(world: World, cell: int) -> str:
    """Return the text for one cell of a map: its state's name, followed by any mark that is drawn there."""
    if cell == WALL:
        return "wall"
    if cell == VOID:
        return ""
    mark = world.layout.marks.get(cell, "")
    return f"{world.label(cell)} {mark}".strip()


def _describe_method(spec: Spec) -> list[Block]:
    """Return a method's heading and equation, and the sentences that settle what the equation leaves open."""
    paragraphs = [Paragraph(sentence) for sentence in spec.small_print]
    return [Heading(title(spec)), Formula(spec.method.rule.equation), *paragraphs]


def _episode_lists(moves_by_episode: list[list[str]]) -> LabelledLists:
    """Return a list of moves for each episode."""
    lists = {}
    for number, moves in enumerate(moves_by_episode, 1):
        lists[f"Episode {number}"] = [f"t={time}: {move}" for time, move in enumerate(moves)]
    return LabelledLists(lists)


def _estimates_table(solution: Solution, with_answers: bool) -> AnswerTable:
    """Return the table of estimates after each episode, either filled in or left empty for the student."""
    rows = []
    for number, values in enumerate(solution.values, 1):
        cells = [figure(value, DECIMALS) if with_answers else "" for value in values]
        rows.append([str(number), *cells])
    return AnswerTable(["after episode", *solution.entries], rows)
