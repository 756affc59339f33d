"""An exercise and its answer key, in Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tdlab.cli.shared import say
from tdlab.envs.world import WALL, World
from tdlab.errors import InputError, quote
from tdlab.explain.explanation import Equation, Explanation
from tdlab.files import write_text
from tdlab.lab.lab import Lab
from tdlab.lab.saving import command_line
from tdlab.lessons.blinding import create_secret, read_secret, secret_number, secret_path
from tdlab.lessons.worksheets import Exercise
from tdlab.options import spell
from tdlab.outputs import check_outputs
from tdlab.tui.drawing.glyphs import harmless
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.drawing.sums import in_line
from tdlab.tui.wording import title

DECIMALS = 4
LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # of a code: no word, and no number to a spreadsheet
ANSWER = ("seed", "sheet", "method", "episode", "entry", "value")


def _text(words: str) -> str:
    """Names stay text."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", harmless(words))


def _table(rows: Sequence[Iterable[str]]) -> list[str]:
    lines = ["| " + " | ".join(map(_text, row)) + " |" for row in rows]
    return [lines[0], "|" + " --- |" * len(list(rows[0])), *lines[1:], ""]


@dataclass
class Worked:
    """One method, taken through the exercise."""

    title: str
    rule: str
    episodes: list[list[str]]  # each a list of moves
    working: list[list[str]]  # each a list of lines
    entries: list[str]
    values: list[list[float]]  # of those entries, after each episode


def _move_words(world: World, told: Explanation, looks_ahead: bool) -> str:
    visit = told.visits[-1]
    action = [visit.action] if visit.action and len(world.actions) > 1 else []
    said = ", ".join([world.label(visit.state), *action, f"reward {brief(visit.reward, sign=True)}"])
    if told.ending == "ends":
        return f"{said}; ends in {world.label(visit.landed)}"
    if told.ending != "cut":
        return said
    ahead = told.sources[0].pair if told.sources and looks_ahead else None
    about_to = "" if ahead is None else f", about to go {world.action_name(ahead)}"
    return f"{said}; cut short in {world.label(visit.landed)}{about_to}"


def _key_lines(told: Explanation) -> Iterator[str]:
    """Each rule over its numbers, as the screen has them."""
    if told.ending == "cut" and not told.workings:
        yield from (told.who.sentence, "")
    shown: set[Equation] = set()
    for working in told.workings:
        fresh = [one for one in working.sums if one not in shown or working.origin != "by trace"]
        pairs = [in_line(one, DECIMALS) for one in fresh]
        shown.update(fresh)
        if working.origin == "skipped":
            pairs.append(("", f"not the first visit, so {working.name} stays"))
        widths = [max(map(len, pair)) + 4 for pair in pairs]
        for row, label in enumerate(("", f"t={working.time}")):
            yield (
                label.ljust(6)
                + "".join(pair[row].ljust(width) for pair, width in zip(pairs, widths, strict=True))
            ).rstrip()
        yield ""


def _work(exercise: Exercise, index: int) -> Worked:
    lab = Lab(exercise.setup.only(index))
    learner, world = lab.learners[0], lab.world
    episodes: list[list[str]] = [[]]
    working: list[list[str]] = [[]]
    tables, names = [], {}
    while learner.episodes < exercise.episodes:
        told = lab.step().learners[0].explain(every=True)
        episodes[-1].append(_move_words(world, told, told.uses_next_action))
        working[-1] += _key_lines(told)
        names[learner.name_of(told.visits[-1].pair)] = told.visits[-1].pair
        if told.ending:
            tables.append(learner.q)
            episodes.append([])
            working.append([])
    entries = sorted(names, key=names.__getitem__)
    values = np.array(tables)[:, [names[name] for name in entries]].tolist()
    return Worked(
        title(learner.spec), learner.method.rule.equation, episodes[:-1], working[:-1], entries, values
    )


def _map(exercise: Exercise) -> list[str]:
    world = exercise.setup.world
    layout = world.layout
    if layout.is_list or len(layout.cells) > 1 or layout.cells.size > 400:
        return []

    def named(state: int) -> str:
        if state == WALL:
            return "wall"
        return f"{world.label(state)} {layout.marks.get(state, '')}".strip() if state >= 0 else ""

    cells = [list(map(named, row)) for row in layout.cells[0].tolist()]
    return ["## The world", "", *_table([layout.column_labels or [""] * len(cells[0]), *cells])]


def _episodes(worked: Worked) -> Iterator[str]:
    for number, moves in enumerate(worked.episodes, 1):
        yield from (
            f"**Episode {number}**",
            "",
            *(f"- t={t}: {_text(move)}" for t, move in enumerate(moves)),
            "",
        )


def teachers_secret() -> bytes:
    """Return the secret for blind sheets. A new one is announced, since it gives different sheets."""
    if create_secret():
        say(f"Made a secret in {secret_path()}. Keep it: the keys of blind sheets depend on it.")
    return read_secret()


class Worksheet:
    """An exercise, worked through. With a `secret` it is blind: it has a code for a seed, and no command."""

    def __init__(self, exercise: Exercise, seed: int, secret: bytes | None = None) -> None:
        self.exercise, self.seed, self.blind = exercise, seed, secret is not None
        self.methods = [_work(exercise, index) for index in range(len(exercise.setup.specs))]
        self.name = str(seed) if secret is None else self._code(secret)

    def _code(self, secret: bytes) -> str:
        """Return six letters. They depend on the seed too, so that identical sheets get separate files."""
        questions = _body(self.exercise, self.methods, key=False)
        digest = secret_number(secret, self.seed, *questions).to_bytes(32)
        return "".join(LETTERS[byte % len(LETTERS)] for byte in digest[:6])

    def markdown(self, key: bool) -> str:
        setup = self.exercise.setup
        seed = f" (seed {self.seed})" if key and self.blind else ""
        lines = [f"# {'Answer key' if key else 'Worksheet'} {self.name}{seed}: {_text(setup.world.name)}", ""]
        lines += _body(self.exercise, self.methods, key)
        if (command := command_line(setup, for_anyone=True)) and (key or not self.blind):
            lines += ["To step through it, run this and press space:", "", f"    {harmless(command)}", ""]
        return "\n".join(lines)

    def answers(self) -> Iterator[tuple[int, str, str, int, str, float]]:
        """A row of ANSWER for each cell that the sheet leaves empty."""
        for spec, worked in zip(self.exercise.setup.specs, self.methods, strict=True):
            for episode, values in enumerate(worked.values, 1):
                for entry, value in zip(worked.entries, values, strict=True):
                    yield self.seed, self.name, str(spec), episode, entry, value


def _body(exercise: Exercise, methods: list[Worked], key: bool) -> list[str]:
    setup, lines = exercise.setup, list[str]()
    shared = all(worked.episodes == methods[0].episodes for worked in methods)
    if not key:
        start = "its true value" if setup.init.rest == "true" else spell(setup.init.rest)
        named = ", ".join(f"{_text(name)} = {spell(value)}" for name, value in setup.init.named)
        every = f"The first estimates are {named}. Any other" if named else "Every estimate"
        lines += [
            f"γ = {spell(setup.gamma)}. {every} starts at {start}, "
            "and an end is worth 0. Keep four or five figures.",
            "",
        ]
        lines += [*_map(exercise), *(["## The episodes", "", *_episodes(methods[0])] if shared else [])]
    for spec, worked in zip(setup.specs, methods, strict=True):
        lines += [f"## {_text(worked.title)}", "", f"`{worked.rule}`", ""]
        lines += [line for words in spec.small_print for line in (words, "")]
        if key:
            for number, working in enumerate(worked.working, 1):
                lines += [
                    f"**Episode {number}**",
                    "",
                    *(f"    {harmless(line)}".rstrip() for line in working),
                ]
        elif not shared:
            lines += _episodes(worked)
        rows = [
            [str(number), *(figure(v, DECIMALS) if key else "" for v in values)]
            for number, values in enumerate(worked.values, 1)
        ]
        lines += _table([["after episode", *worked.entries], *rows])
    return lines


def write_all(sheets: Sequence[Worksheet], folder: Path) -> None:
    """Sheets and keys go in folders of their own, so that one can be handed out whole."""
    texts, width = {}, len(str(max(sheet.seed for sheet in sheets)))
    for sheet in sheets:
        name = sheet.name if sheet.blind else sheet.name.zfill(width)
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
