"""The map editor: the map beside its true values, which follow each edit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from msgspec import structs

from tdlab import shell
from tdlab.envs.description import Grid
from tdlab.envs.grid import ARROWS as TYPED_ARROWS
from tdlab.envs.grid import end_reward
from tdlab.envs.loading import MAP_OPTIONS
from tdlab.envs.world import DIRECTIONS, Layout
from tdlab.errors import InputError
from tdlab.explain.explanation import ARROWS
from tdlab.files import write_text
from tdlab.lab.setup import GAMMA, Setup
from tdlab.learning.task import Task
from tdlab.options import LARGEST_NUMBER, Option, spell
from tdlab.tui.actions.fresh_start import confirm_fresh_start
from tdlab.tui.actions.naming import ask_for_file, has_toml_key, stem
from tdlab.tui.asking import Choice, Field
from tdlab.tui.draft import BLANK, BRUSHES, LARGEST_SIDE, Draft, grid_of, setup_of
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot, flow
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.drawing.tiles import Tiles, Window, draw_tiles, heat_tiles
from tdlab.tui.jobs import aside
from tdlab.tui.keys import Key, arrows
from tdlab.tui.pages.page import Page
from tdlab.tui.pages.simulator.terrain import place_marked
from tdlab.tui.session import Session

REWARD = Option("reward", 1.0, "paid here, as the episode ends", -LARGEST_NUMBER)
SIDES = tuple(Option(name, 1, "of the map", 1, LARGEST_SIDE, whole=True) for name in ("rows", "columns"))
AT_ONCE = 400  # cells; a larger map is solved after its edit has been drawn
_DRAWN = str.maketrans(TYPED_ARROWS, "".join(ARROWS.values()))


def toggle_editor(session: Session) -> None:
    """A draft outlasts its page, until it is saved or another is begun."""

    def start(what: str) -> None:
        if what == "new":
            now, grid = session.lab.now, grid_of(session.lab.world)
            if grid is None:
                session.tell(f"{now.world.name} is not a plain map, so this is a blank one.")
            policy = str(now.policy) if grid and not now.policy.choices else "optimal"
            gamma, name = (
                (now.gamma, f"my-{stem(session).removeprefix('my-')}") if grid else (0.9, "my-world")
            )
            session.draft = Draft(
                structs.replace(grid or Grid(map=BLANK), name=name, gamma=gamma, policy=policy)
            )
        session.push(Editor(session))

    draft = session.draft
    if isinstance(session.page, Editor):
        session.pop()
    elif draft and draft.grid == session.lab.world.description:
        start("resume")
    elif draft and draft.unsaved:
        choices = [
            Choice("resume", "resume", "go on editing it"),
            Choice("new", "this world", "edit this one instead"),
        ]
        session.dialogs.pick("You have a map that is not saved", choices, start)
    else:
        start("new")


class Editor(Page):
    TITLE, SCOPE = "Editing a map", "general"
    FOOTER = "enter ctrl+s ctrl+z s escape [ o"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        assert session.draft
        self.draft = session.draft
        session.playback.pause()

    def move(self, direction: str) -> None:
        self.draft.move(*DIRECTIONS[direction])

    def paint(self, brush: str = "") -> None:
        self.draft.paint(brush or self.draft.brush)

    def click(self, state: int) -> None:
        draft = self.draft
        draft.row, draft.column = divmod(state, len(draft.cells[0]))
        draft.paint(draft.brush, toggle=False)

    drag = click

    def paint_reward(self) -> None:
        def apply(typed: dict[str, str]) -> None:
            value = float(REWARD.read(typed["reward"]))
            self.paint(f"+{spell(value)}" if value > 0 else spell(value))

        self.session.dialogs.form(
            "An end with a reward", [Field("reward", "reward", "1", REWARD.meaning)], apply
        )

    def resize(self, rows: int = 0, columns: int = 0) -> None:
        draft = self.draft
        draft.change(**draft.resized(len(draft.cells) + rows, len(draft.cells[0]) + columns))
        draft.move(0, 0)

    def edit_settings(self) -> None:
        draft, options = self.draft, (*SIDES, *MAP_OPTIONS, GAMMA)
        now = structs.asdict(draft.grid) | {"rows": len(draft.cells), "columns": len(draft.cells[0])}

        def apply(typed: dict[str, str]) -> None:
            values = {option.name: option.read(typed[option.name]) for option in options}
            size = draft.resized(int(values.pop("rows")), int(values.pop("columns")))
            draft.change(**values, **size)
            draft.move(0, 0)

        fields = [Field(o.name, o.name, spell(now[o.name]), f"{o.meaning}: {o.allowed}") for o in options]
        self.session.dialogs.form("This map", fields, apply)

    def pick_policy(self) -> None:
        draft = self.draft
        names = [
            *(["arrows"] if draft.grid.arrows else []),
            "uniform",
            "optimal",
            "optimal:epsilon=0.2",
            *DIRECTIONS,
        ]
        choices = [Choice(name, name) for name in names]
        self.session.dialogs.pick(
            "Policy", choices, lambda name: draft.change(policy=name), draft.grid.policy
        )

    def use(self) -> None:
        session, grid, now = self.session, self.draft.grid, self.session.lab.now

        def enter(setup: Setup) -> None:
            session.open(setup)
            session.pop(down_to=1)
            session.tell("This is your map. E goes back to editing it.")

        def solve() -> Setup:
            return replace(setup_of(grid), specs=now.specs, seed=now.seed).solved()

        is_large = len(grid.map.split()) > AT_ONCE
        confirm_fresh_start(session, "A new map", lambda: session.make(solve, enter, is_large))

    def save(self) -> None:
        session, draft = self.session, self.draft

        def write(path: Path) -> None:
            write_text(path, draft.text)
            draft.saved = draft.grid
            session.keeper.on_file(draft.grid)
            session.tell(f"Saved. To open it: tdlab open {shell.command([path])}")

        setup_of(draft.grid)  # never write a world that would not open
        ask_for_file(session, "Save this world", f"{draft.grid.name}.toml", write, has_toml_key("map"))

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        draft, grid = self.draft, self.draft.grid
        rows, columns = len(draft.cells), len(draft.cells[0])
        facts = f"  {rows}×{columns}  step {brief(grid.step)}  slip {brief(grid.slip)}  γ={brief(grid.gamma)}"
        unsaved = "  not saved" if draft.unsaved else ""
        inside = canvas.rule(area, (f"Editing {grid.name}", s.BOLD), (facts, s.DIM), (unsaved, s.WARNING))
        inside = self._draw_brushes(canvas, inside.inset(1))
        left, right = inside.cut_left(inside.width // 2 + 1)
        width, height = right.width, left.height - 1
        pitch_x = max(2, min((width + 1) // columns, 14))
        pitch_y = max(1, min(height // rows, (pitch_x + 1) // 2 if pitch_x > 2 else 1))
        cursor = draft.row * columns + draft.column
        window = Window.around(_layout(rows, columns), cursor, width, height, pitch_x, pitch_y)
        canvas.write(left.x, left.y, f"map, at s{cursor}", s.DIM, left.right)
        draw_tiles(canvas, left.x, left.y + 1, window, _painted(draft, window, cursor))

        task = self.session.findings.ask((self, grid), "truth", partial(_solving, grid), 0).latest
        if not isinstance(task, Task):
            canvas.paragraph(right, task or "Solving...", s.WARNING if task else s.DIM)
            return
        reading = (
            f"  s{cursor}: {figure(task.truth[cursor], 4, 'none')}" if task.world.nonterminal[cursor] else ""
        )
        policy = grid.policy.replace(":epsilon=", ", ε=")
        canvas.write(
            right.x,
            right.y,
            fitting(width, f"true value, policy {policy}{reading}", f"true value{reading}"),
            s.DIM,
        )
        scale = ColourScale.spanning(task.truth)
        tiles = heat_tiles(window, task.truth, task.world.nonterminal, scale, missing="none")
        tiles.colours[np.array(grid.map.split())[window.states] == "#"] = s.DIM_WALL
        tiles.chosen = window.cell_of(cursor)
        draw_tiles(canvas, right.x, right.y + 1, window, tiles)

    def _draw_brushes(self, canvas: Canvas, area: Rect) -> Rect:
        """Each with the key that paints it. A click picks one for the mouse."""
        brushes = BRUSHES | {"$": "reward"} | dict.fromkeys(TYPED_ARROWS, "")
        held = self.draft.brush if self.draft.brush in brushes else "$"
        items = [
            [(key, s.KEY | (s.on(s.CHOSEN) if key == held else 0)), (f" {word}".rstrip(), s.DIM)]
            for key, word in brushes.items()
        ]
        lines = flow([*items, [("policy", s.DIM)]], area.width, gap=2 if area.width > 84 else 1)
        for y, line in enumerate(lines, area.y):
            x = area.x
            for text, style in line:
                if style & s.KEY:
                    pick = self.paint_reward if text == "$" else partial(setattr, self.draft, "brush", text)
                    canvas.spots.append(Spot(Rect(x, y, 2 + len(brushes[text]), 1), action=pick))
                x = canvas.write(x, y, text, style, area.right)
        return area.cut_top(len(lines) + (1 if area.height > 12 else 0))[1]


Editor.KEYS = [
    arrows(Editor.move, "Move the cursor"),
    Key(
        {key: partial(Editor.paint, brush=key) for key in BRUSHES}, "Paint", variants=tuple(BRUSHES.values())
    ),
    Key({"$": Editor.paint_reward}, "Paint an end with any reward"),
    Key(
        {key: partial(Editor.paint, brush=key) for key in TYPED_ARROWS},
        "Add or remove the policy's arrow",
        variants=tuple(DIRECTIONS),
    ),
    Key({"space": Editor.paint}, "Paint the same again; the mouse paints too"),
    Key(
        {
            "[": partial(Editor.resize, columns=-1),
            "]": partial(Editor.resize, columns=1),
            "{": partial(Editor.resize, rows=-1),
            "}": partial(Editor.resize, rows=1),
        },
        "Resize",
        "size",
        variants=("narrower", "wider", "shorter", "taller"),
    ),
    Key({"s": Editor.edit_settings}, "Settings: size, step reward, slip, γ", "settings"),
    Key({"o": Editor.pick_policy}, "Pick the policy", "policy"),
    Key({"ctrl+z": lambda page: page.draft.undo()}, "Undo an edit", "undo"),
    Key({"ctrl+s": Editor.save}, "Save as a world file", "save", when=lambda session: session.trusted),
    Key({"enter": Editor.use}, "Learn in this map", "use it"),
    Key({"E": lambda page: page.session.pop()}, "Go back"),
]


@lru_cache(maxsize=2)
def _layout(rows: int, columns: int) -> Layout:
    return Layout(np.arange(rows * columns).reshape(1, rows, columns))


def _solving(grid: Grid) -> Iterator[Task | str | None]:
    def solve() -> Task | str:
        try:
            return setup_of(grid).task().solved()
        except InputError as error:
            return str(error)

    found = solve() if len(grid.map.split()) <= AT_ONCE else (yield from aside(solve, None))
    yield found


def _painted(draft: Draft, window: Window, cursor: int) -> Tiles:
    cells, ways, tiles = draft.grid.map.split(), draft.grid.arrows.split(), Tiles.plain(window)
    for index, state in enumerate(window.states.tolist()):
        cell = cells[state]
        if cell == "#":
            tiles.colours[index] = s.WALL
            tiles.put(window, index, fitting(window.tile_width, "wall", "#"))
        elif cell == "C" or end_reward(cell) is not None:
            place = place_marked(cell, step_reward=draft.grid.step)
            tiles.colours[index] = place.colour
            tiles.put(window, index, fitting(window.tile_width, *place.labels), s.BOLD)
        elif text := cell.strip(".") + (ways[state].strip(".#").translate(_DRAWN) if ways else ""):
            tiles.put(
                window, index, fitting(window.tile_width, "start" if text == "S" else text, text), s.BOLD
            )
        if state == cursor:
            tiles.colours[index], tiles.inks[index] = s.CHOSEN, s.BOLD
    return tiles
