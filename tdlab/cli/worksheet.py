"""Writing an exercise and its answer key in Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tdlab.cli.shared import say
from tdlab.envs.world import VOID, WALL, Floats, World
from tdlab.errors import InputError, quote
from tdlab.explain.explanation import Equation, Explanation
from tdlab.explain.names import JOINED_AS_OPTION
from tdlab.files import write_text
from tdlab.lab.lab import Lab
from tdlab.lab.saving import command_line
from tdlab.lab.setup import Setup
from tdlab.lab.spec import Spec
from tdlab.options import spell
from tdlab.outputs import check_outputs
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.drawing.sums import in_line
from tdlab.tui.wording import title
lazy from tdlab.lessons.blinding import create_secret, read_secret, secret_number, secret_path
lazy from tdlab.lessons.worksheets import Exercise

DECIMALS = 4
MAX_MAP_CELLS = 400
TIME_COLUMN_WIDTH = 6
GAP_BETWEEN_EQUATIONS = 4
CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # With no vowels or digits, a code is never a word or a number.
CODE_LENGTH = 6
DIGEST_BYTES = 32
MARKDOWN_PUNCTUATION = re.compile(r"([\\`*_\[\]<>|&~$])")


class Answer(NamedTuple):
    """The value for one of the cells that a sheet leaves empty."""

    seed: int
    sheet: str
    method: str
    episode: int
    entry: str
    value: float


ANSWER_COLUMNS = Answer._fields


@dataclass
class Solution:
    """One method, worked through the episodes of an exercise."""

    spec: Spec
    moves: list[list[str]]  # by episode: a description of each move
    arithmetic: list[list[str]]  # by episode: the lines of the answer key
    entries: list[str]  # the names of the estimates that are asked for, such as V(A)
    values: list[list[float]]  # by episode and entry: the estimate after that episode


class Worksheet:
    """An exercise with its solutions.

    With a `secret`, the sheet is blind: it shows a code in place of its seed, and has no command.
    """

    def __init__(self, exercise: Exercise, seed: int, secret: bytes | None = None) -> None:
        self.setup = exercise.setup
        self.seed = seed
        self.is_blind = secret is not None
        self.solutions = [_solve(exercise, index) for index in range(len(self.setup.specs))]
        self.name = str(seed) if secret is None else self._make_code(secret)

    def markdown(self, key: bool) -> str:
        """Return the text of the answer key if `key` is set, or else of the sheet for the student."""
        heading = f"Answer key {self.name}" if key else f"Worksheet {self.name}"
        if key and self.is_blind:
            heading += f" (seed {self.seed})"
        lines = [f"# {heading}: {_escape(self.setup.world.name)}", ""]
        lines += self._key_lines() if key else self._question_lines()

        command = command_line(self.setup, for_anyone=True)
        may_show_command = key or not self.is_blind
        if command and may_show_command:
            lines += ["To step through it, run this and press space:", "", f"    {printable(command)}", ""]
        return "\n".join(lines)

    def answers(self) -> Iterator[Answer]:
        """Yield the answer for each cell that the sheet leaves empty."""
        for solution in self.solutions:
            for episode, values in enumerate(solution.values, 1):
                for entry, value in zip(solution.entries, values, strict=True):
                    yield Answer(self.seed, self.name, str(solution.spec), episode, entry, value)

    def _make_code(self, secret: bytes) -> str:
        """Return a blind sheet's name. It depends on the seed too, so identical sheets get separate files."""
        digest = secret_number(secret, self.seed, *self._question_lines()).to_bytes(DIGEST_BYTES)
        return "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in digest[:CODE_LENGTH])

    def _question_lines(self) -> list[str]:
        """Return the body of the student's sheet. Episodes that all the methods share are listed once."""
        first_moves = self.solutions[0].moves
        share_episodes = all(solution.moves == first_moves for solution in self.solutions)
        lines = [_describe_start(self.setup), "", *_map_lines(self.setup.world)]
        if share_episodes:
            lines += ["## The episodes", "", *_episode_lines(first_moves)]
        for solution in self.solutions:
            lines += _method_lines(solution.spec)
            if not share_episodes:
                lines += _episode_lines(solution.moves)
            lines += _estimates_table(solution, with_answers=False)
        return lines

    def _key_lines(self) -> list[str]:
        """Return the body of the answer key: each method's arithmetic, and its table filled in."""
        lines = []
        for solution in self.solutions:
            lines += _method_lines(solution.spec)
            for number, arithmetic in enumerate(solution.arithmetic, 1):
                lines += [f"**Episode {number}**", ""]
                lines += [f"    {printable(line)}".rstrip() for line in arithmetic]
            lines += _estimates_table(solution, with_answers=True)
        return lines


def read_or_create_secret() -> bytes:
    """Return the secret for blind sheets. A new one is announced, since it gives different sheets."""
    if create_secret():
        say(f"Made a secret in {secret_path()}. Keep it: the keys of blind sheets depend on it.")
    return read_secret()


def write_worksheets(sheets: Sequence[Worksheet], folder: Path) -> None:
    """Write the sheets and their keys in separate subfolders, so that one can be handed out whole.

    Nothing is written if any of the files already exists with other contents.
    """
    seed_digits = len(str(max(sheet.seed for sheet in sheets)))
    texts: dict[Path, str] = {}
    for sheet in sheets:
        name = sheet.name if sheet.is_blind else sheet.name.zfill(seed_digits)
        texts[folder / "sheets" / f"sheet-{name}.md"] = sheet.markdown(key=False)
        texts[folder / "keys" / f"key-{name}.md"] = sheet.markdown(key=True)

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


# Working through an exercise.


def _solve(exercise: Exercise, index: int) -> Solution:
    """Run the exercise's method at this index, and record its moves, its arithmetic and its estimates."""
    lab = Lab(exercise.setup.only(index))
    learner = lab.learners[0]
    moves: list[list[str]] = []
    arithmetic: list[list[str]] = []
    tables: list[Floats] = []
    pair_of_entry: dict[str, int] = {}
    while learner.episodes < exercise.episodes:
        explanations = _run_episode(lab)
        moves.append([_describe_move(lab.world, explanation) for explanation in explanations])
        arithmetic.append([line for explanation in explanations for line in _arithmetic_lines(explanation)])
        tables.append(learner.q)
        for explanation in explanations:
            pair = explanation.visits[-1].pair
            pair_of_entry[learner.name_of(pair, JOINED_AS_OPTION)] = pair

    entries = sorted(pair_of_entry, key=lambda entry: pair_of_entry[entry])
    values = [[float(table[pair_of_entry[entry]]) for entry in entries] for table in tables]
    return Solution(exercise.setup.specs[index], moves, arithmetic, entries, values)


def _run_episode(lab: Lab) -> list[Explanation]:
    """Step a lab that has one learner to the end of an episode, and return each step's explanation."""
    explanations = []
    while True:
        explanation = lab.step().learners[0].explain(every=True, joiner=JOINED_AS_OPTION)
        explanations.append(explanation)
        if explanation.ending:
            return explanations


def _describe_move(world: World, explanation: Explanation) -> str:
    """Return the move that was just made, such as "E, right, reward +1; ends in G"."""
    visit = explanation.visits[-1]
    parts = [world.label(visit.state)]
    if visit.action and len(world.actions) > 1:
        parts.append(visit.action)
    parts.append(f"reward {brief(visit.reward, sign=True)}")
    description = ", ".join(parts)

    if explanation.ending == "ends":
        description += f"; ends in {world.label(visit.landed)}"
    elif explanation.ending == "cut":
        description += f"; cut short in {world.label(visit.landed)}"
        # SARSA bootstraps from the next action, which no later move will show.
        if explanation.uses_next_action and explanation.sources:
            next_pair = explanation.sources[0].pair
            if next_pair is not None:
                description += f", about to go {world.action_name(next_pair)}"
    return description


def _arithmetic_lines(explanation: Explanation) -> Iterator[str]:
    """Yield the key's lines for one step. Each update has a line of symbols above a line of numbers."""
    if explanation.ending == "cut" and not explanation.workings:
        yield explanation.who.sentence
        yield ""

    already_shown: set[Equation] = set()
    for working in explanation.workings:
        equations = list(working.equations)
        if working.origin == "by trace":  # These updates share one δ, which is worked out only once.
            equations = [equation for equation in equations if equation not in already_shown]
        already_shown.update(equations)

        columns = [in_line(equation, DECIMALS) for equation in equations]
        if working.origin == "skipped":
            columns.append(("", f"not the first visit, so {working.name} stays"))
        yield from _side_by_side(columns, working.time)
        yield ""


def _side_by_side(columns: list[tuple[str, str]], time: int) -> tuple[str, str]:
    """Join equations, each given as its symbols and its numbers, into two lines labelled with the time."""
    upper_line = " " * TIME_COLUMN_WIDTH
    lower_line = f"t={time}".ljust(TIME_COLUMN_WIDTH)
    for symbols, numbers in columns:
        width = max(len(symbols), len(numbers)) + GAP_BETWEEN_EQUATIONS
        upper_line += symbols.ljust(width)
        lower_line += numbers.ljust(width)
    return upper_line.rstrip(), lower_line.rstrip()


# The parts of a sheet.


def _describe_start(setup: Setup) -> str:
    """Return the opening paragraph, which gives γ and the first estimates."""
    subject = "Every estimate"
    if setup.init.named:
        named = ", ".join(f"{_escape(name)} = {spell(value)}" for name, value in setup.init.named)
        subject = f"The first estimates are {named}. Any other"
    start = "its true value" if setup.init.rest == "true" else spell(setup.init.rest)
    return (
        f"γ = {spell(setup.gamma)}. {subject} starts at {start}, "
        "and an end is worth 0. Keep four or five figures."
    )


def _map_lines(world: World) -> list[str]:
    """Return a section that shows the world's map as a table, or nothing unless it has one small map."""
    layout = world.layout
    has_one_map = not layout.is_list and len(layout.cells) == 1
    if not has_one_map or layout.cells.size > MAX_MAP_CELLS:
        return []
    rows = [[_label_cell(world, cell) for cell in row] for row in layout.cells[0].tolist()]
    headings = layout.column_labels or [""] * len(rows[0])
    return ["## The world", "", *_markdown_table(headings, rows)]


def _label_cell(world: World, cell: int) -> str:
    """Return the text for one cell of a map: its state's name, followed by any mark that is drawn there."""
    if cell == WALL:
        return "wall"
    if cell == VOID:
        return ""
    mark = world.layout.marks.get(cell, "")
    return f"{world.label(cell)} {mark}".strip()


def _method_lines(spec: Spec) -> list[str]:
    """Return a method's heading and equation, and the sentences that settle what the equation leaves open."""
    lines = [f"## {_escape(title(spec))}", "", f"`{spec.method.rule.equation}`", ""]
    for sentence in spec.small_print:
        lines += [sentence, ""]
    return lines


def _episode_lines(moves_by_episode: list[list[str]]) -> list[str]:
    """Return a heading and a list of moves for each episode."""
    lines = []
    for number, moves in enumerate(moves_by_episode, 1):
        lines += [f"**Episode {number}**", ""]
        lines += [f"- t={time}: {_escape(move)}" for time, move in enumerate(moves)]
        lines.append("")
    return lines


def _estimates_table(solution: Solution, with_answers: bool) -> list[str]:
    """Return the table of estimates after each episode, either filled in or left empty for the student."""
    rows = []
    for number, values in enumerate(solution.values, 1):
        cells = [figure(value, DECIMALS) if with_answers else "" for value in values]
        rows.append([str(number), *cells])
    return _markdown_table(["after episode", *solution.entries], rows)


def _markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the lines of a table, followed by a blank line."""
    separator = ["---"] * len(headings)
    lines = ["| " + " | ".join(map(_escape, row)) + " |" for row in (headings, separator, *rows)]
    return [*lines, ""]


def _escape(text: str) -> str:
    """Return text, such as a state's name, in a form that neither Markdown nor a terminal will interpret."""
    return MARKDOWN_PUNCTUATION.sub(r"\\\1", printable(text))
