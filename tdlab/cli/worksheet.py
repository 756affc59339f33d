"""An exercise and its answer key, in Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tdlab.envs.world import CUT, GOES_ON, TERMINAL, WALL
from tdlab.lab.lab import Lab
from tdlab.lab.saving import command_line
from tdlab.lab.timeline import as_update
from tdlab.lessons.worksheets import Exercise
from tdlab.options import spell
from tdlab.tui.drawing.canvas import harmless
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.pages.arithmetic import account, equation
from tdlab.tui.pages.story import entry_name, title

DECIMALS = 4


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


def _work(exercise: Exercise, index: int) -> Worked:
    lab = Lab(exercise.setup.only(index))
    learner, world, setup = lab.learners[0], lab.world, lab.setup
    episodes: list[list[str]] = [[]]
    working: list[list[str]] = [[]]
    tables, touched = [], set()
    while learner.episodes < exercise.episodes:
        report = lab.step().learners[0].report
        assert report
        move, updates = report.move, [as_update(row) for row in report.rows]
        action = setup.action_name(move.pair) if len(world.actions) > 1 else ""
        said = (
            f"{world.label(world.state_of[move.pair])}, "
            f"{action}{', ' * bool(action)}reward {brief(move.reward, sign=True)}"
        )
        landing = {
            GOES_ON: "",
            TERMINAL: f"; ends in {world.label(move.landed)}",
            CUT: f"; cut short in {world.label(move.landed)}",
        }
        if (
            move.ending == CUT
            and learner.method.plans_ahead
            and updates
            and not learner.method.name.startswith("q-")
        ):
            landing[CUT] += f", about to go {world.action_name(updates[-1].ahead)}"
        episodes[-1].append(said + landing[move.ending])
        touched.add(learner.last_entry)
        if learner.method.signal in ("error", "trace") or (move.ending == CUT and not updates):
            working[-1].append(f"t={move.time}: {account(learner, None, DECIMALS)[0][0]}")
        for update in updates:
            name = entry_name(learner, update.entry)
            start = (
                ""
                if learner.method.signal in ("error", "trace")
                else f"t={update.time}: G = {figure(update.target, DECIMALS)}; "
            )
            skipped = f"not the first visit, so {name} stays"
            working[-1].append(
                start
                + (
                    equation(learner, update, DECIMALS, learner.method.signal == "error")
                    if update.trace
                    else skipped
                )
            )
        if move.ending != GOES_ON:
            tables.append(learner.entries)
            episodes.append([])
            working.append([])
    entries = sorted(touched)
    names, values = [entry_name(learner, entry) for entry in entries], np.array(tables)[:, entries].tolist()
    return Worked(title(learner.spec), learner.method.equation, episodes[:-1], working[:-1], names, values)


def _map(exercise: Exercise) -> list[str]:
    world = exercise.setup.world
    layout = world.layout
    if layout.is_list or len(layout.cells) > 1 or layout.cells.size > 400:
        return []
    cells = [
        [
            "wall"
            if state == WALL
            else f"{world.label(state)} {layout.marks.get(state, '')}".strip()
            if state >= 0
            else ""
            for state in row
        ]
        for row in layout.cells[0].tolist()
    ]
    return ["## The world", "", *_table([layout.column_labels or [""] * len(cells[0]), *cells])]


def _episodes(worked: Worked) -> Iterator[str]:
    for number, moves in enumerate(worked.episodes, 1):
        yield from (
            f"**Episode {number}**",
            "",
            *(f"- t={t}: {_text(move)}" for t, move in enumerate(moves)),
            "",
        )


def worksheet(exercise: Exercise, seed: int, key: bool) -> str:
    setup = exercise.setup
    methods = [_work(exercise, index) for index in range(len(setup.specs))]
    shared = all(worked.episodes == methods[0].episodes for worked in methods)
    lines = [f"# {'Answer key' if key else 'Worksheet'} {seed}: {_text(setup.world.name)}", ""]
    if not key:
        start = "its true value" if setup.init == "true" else spell(setup.init)
        lines += [
            f"γ = {spell(setup.gamma)}. Every estimate starts at {start}, "
            "and an end is worth 0. Keep four or five figures.",
            "",
        ]
        lines += [*_map(exercise), *(["## The episodes", "", *_episodes(methods[0])] if shared else [])]
    for worked in methods:
        lines += [f"## {_text(worked.title)}", "", f"`{worked.rule}`", ""]
        if key:
            for number, working in enumerate(worked.working, 1):
                lines += [f"**Episode {number}**", "", *(f"- {_text(line)}" for line in working), ""]
        elif not shared:
            lines += _episodes(worked)
        rows = [
            [str(number), *(figure(v, DECIMALS) if key else "" for v in values)]
            for number, values in enumerate(worked.values, 1)
        ]
        lines += _table([["after episode", *worked.entries], *rows])
    if command := command_line(setup):
        lines += ["To step through it, run this and press space:", "", f"    {harmless(command)}", ""]
    return "\n".join(lines)
