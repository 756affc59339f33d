"""The map editor. It shows a map beside its true values, which are solved again after each edit."""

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
from tdlab.tui.actions.naming import ask_for_file, has_toml_key, world_file_stem
from tdlab.tui.asking import Choice, Field
from tdlab.tui.draft import BLANK, BRUSHES, LARGEST_SIDE, Draft, grid_of, setup_of
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, flow
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.drawing.tiles import Tiles, draw_tiles, heat_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.keys import Key, arrows
from tdlab.tui.pages.page import Page
from tdlab.tui.pages.simulator.terrain import place_marked
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import run_in_thread

REWARD = Option("reward", 1.0, "received on entering this cell, which ends the episode", -LARGEST_NUMBER)
SIDES = tuple(Option(name, 1, "of the map", 1, LARGEST_SIDE, whole=True) for name in ("rows", "columns"))
BLANK_MAP_GAMMA = 0.9
MAX_CELLS_SOLVED_AT_ONCE = 400  # A larger map is solved in a thread, so that its edits are drawn promptly.

# A tile's pitch is its width in columns, with the gap that follows it.
MIN_TILE_PITCH = 2
MAX_TILE_PITCH = 14

REWARD_BRUSH = "$"
_BRUSH_NAMES = BRUSHES | {REWARD_BRUSH: "reward"} | dict.fromkeys(TYPED_ARROWS, "")
_TYPED_TO_DRAWN_ARROWS = str.maketrans(TYPED_ARROWS, "".join(ARROWS.values()))


def toggle_editor(session: Session) -> None:
    """Open the editor, or close it if it is open. The session keeps the draft, so editing can resume."""
    draft = session.documents.draft
    if isinstance(session.page, Editor):
        session.pages.close_top()
    elif draft and draft.grid == session.lab.world.description:
        session.pages.open(Editor(session))
    elif draft and draft.unsaved:
        _ask_which_map_to_edit(session)
    else:
        session.documents.start_draft(_new_draft(session))
        session.pages.open(Editor(session))


def _ask_which_map_to_edit(session: Session) -> None:
    """Ask whether to resume the unsaved draft or to replace it, and then open the editor."""

    def open_editor(choice: str) -> None:
        if choice == "new":
            session.documents.start_draft(_new_draft(session))
        session.pages.open(Editor(session))

    choices = [
        Choice("resume", "resume", "continue editing the unsaved map"),
        Choice("new", "this world", "discard that map, and edit the current world"),
    ]
    session.dialogs.pick("You have an unsaved map", choices, open_editor)


def _new_draft(session: Session) -> Draft:
    """Return a draft of the current world, or of a blank map if that world cannot be edited as a map."""
    setup = session.lab.now
    grid = grid_of(session.lab.world)
    if grid is None:
        session.tell(f"{setup.world.name} cannot be edited as a map, so here is a blank one.")
        return Draft(Grid(map=BLANK, name="my-world", gamma=BLANK_MAP_GAMMA, policy="optimal"))
    name = f"my-{world_file_stem(session).removeprefix('my-')}"
    policy = "optimal" if setup.policy.choices else str(setup.policy)
    return Draft(structs.replace(grid, name=name, gamma=setup.gamma, policy=policy))


class Editor(Page):
    """The page on which the user paints the session's draft map, with the keyboard or the mouse."""

    TITLE = "Editing a map"
    SCOPE = "general"
    FOOTER = "enter ctrl+s ctrl+z s ( o"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        assert session.documents.draft
        self.draft = session.documents.draft
        session.playback.pause()

    @property
    def _map_size(self) -> tuple[int, int]:
        """The map's numbers of rows and columns."""
        cells = self.draft.cells
        return len(cells), len(cells[0])

    def move_cursor(self, direction: str) -> None:
        self.draft.move(*DIRECTIONS[direction])

    def paint(self, brush: str = "") -> None:
        """Paint the cell under the cursor with this symbol, or else with the one that was last used."""
        self.draft.paint(brush or self.draft.brush)

    def click(self, state: int) -> None:
        """Move the cursor to the cell that was clicked, and paint it with the current brush."""
        _, columns = self._map_size
        self.draft.row, self.draft.column = divmod(state, columns)
        self.draft.paint(self.draft.brush, toggle=False)

    drag = click

    def paint_reward(self) -> None:
        """Ask for a reward, and make the cell under the cursor a terminal state with that reward."""

        def paint_typed_reward(typed: dict[str, str]) -> None:
            reward = float(REWARD.read(typed["reward"]))
            sign = "+" if reward > 0 else ""
            self.paint(sign + spell(reward))

        field = Field("reward", "reward", "1", REWARD.meaning)
        self.session.dialogs.form("A terminal state with a reward", [field], paint_typed_reward)

    def resize(self, extra_rows: int = 0, extra_columns: int = 0) -> None:
        """Add rows at the bottom of the map or columns at its right. Negative numbers remove them."""
        rows, columns = self._map_size
        self._change_map(rows + extra_rows, columns + extra_columns)

    def _change_map(self, rows: int, columns: int, **settings: object) -> None:
        """Set the map's size and any other settings, as one edit that can be undone."""
        self.draft.change(**settings, **self.draft.resized(rows, columns))
        self.draft.move(0, 0)  # This brings the cursor back inside a map that has shrunk.

    def edit_settings(self) -> None:
        """Open a form for the map's size, its rules and γ."""
        options = (*SIDES, *MAP_OPTIONS, GAMMA)

        def apply_settings(typed: dict[str, str]) -> None:
            settings = {option.name: option.read(typed[option.name]) for option in options}
            new_rows = int(settings.pop("rows"))
            new_columns = int(settings.pop("columns"))
            self._change_map(new_rows, new_columns, **settings)

        rows, columns = self._map_size
        current = structs.asdict(self.draft.grid) | {"rows": rows, "columns": columns}
        fields = []
        for option in options:
            hint = f"{option.meaning}: {option.allowed}"
            fields.append(Field(option.name, option.name, spell(current[option.name]), hint))
        self.session.dialogs.form("Map settings", fields, apply_settings)

    def pick_policy(self) -> None:
        """Ask which policy's true values to show."""
        draft = self.draft
        names = ["uniform", "optimal", "optimal:epsilon=0.2", *DIRECTIONS]
        if draft.grid.arrows:
            names.insert(0, "arrows")
        choices = [Choice(name, name) for name in names]
        self.session.dialogs.pick(
            "Policy", choices, lambda name: draft.change(policy=name), draft.grid.policy
        )

    def start_learning(self) -> None:
        """Leave the editor, and start a new lab on this map with the same methods and seed."""
        session = self.session
        grid = self.draft.grid
        current = session.lab.now

        def make_setup() -> Setup:
            return replace(setup_of(grid), specs=current.specs, seed=current.seed).solved()

        def open_lab(setup: Setup) -> None:
            session.open(setup)
            session.pages.return_to_first()
            session.tell("This is your map. Press E to edit it again.")

        confirm_fresh_start(
            session, "A new map", lambda: session.solve(make_setup, open_lab, _is_large(grid))
        )

    def save(self) -> None:
        """Ask for a file name, and save the map as a world file."""
        session = self.session
        draft = self.draft

        def write(path: Path) -> None:
            write_text(path, draft.text)
            draft.saved = draft.grid
            session.autosave.mark_saved(draft.grid)
            session.tell(f"Saved. To open it: tdlab open {shell.command([path])}")

        setup_of(draft.grid)  # This raises an error for an invalid map, whose file would not open.
        ask_for_file(session, "Save this world", f"{draft.grid.name}.toml", write, has_toml_key("map"))

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        """Draw the heading and the brushes, with the map and its true values side by side below them."""
        body = canvas.rule(area, *self._heading()).inset(1)
        body = self._draw_brushes(canvas, body)
        map_area, values_area = body.cut_left(body.width // 2 + 1)
        rows, columns = self._map_size
        cursor = self.draft.row * columns + self.draft.column
        window = _visible_window(rows, columns, cursor, values_area.width, values_area.height - 1)
        canvas.write(map_area.x, map_area.y, f"map, cursor at s{cursor}", s.DIM, map_area.right)
        draw_tiles(canvas, map_area.x, map_area.y + 1, window, _map_tiles(self.draft.grid, window, cursor))
        self._draw_true_values(canvas, values_area, window, cursor)

    def _heading(self) -> list[Run]:
        """Return the map's name and main settings, with a warning if it has unsaved changes."""
        grid = self.draft.grid
        rows, columns = self._map_size
        size = f"  {rows}×{columns}"
        rules = f"  step reward {brief(grid.step)}  slip {brief(grid.slip)}  γ={brief(grid.gamma)}"
        warning = "  not saved" if self.draft.unsaved else ""
        return [(f"Editing {grid.name}", s.BOLD), (size + rules, s.DIM), (warning, s.WARNING)]

    def _draw_true_values(self, canvas: Canvas, area: Rect, window: Window, cursor: int) -> None:
        """Draw the map's true values, or say why there are none to draw."""
        grid = self.draft.grid
        job = self.session.calculations.get((self, grid), "truth", partial(_solve_as_job, grid), 0)
        solution = job.latest
        if solution is None:
            canvas.paragraph(area, "Solving...", s.DIM)
            return
        if isinstance(solution, str):
            canvas.paragraph(area, solution, s.WARNING)
            return
        values = solution.truth
        is_nonterminal = solution.world.nonterminal
        at_cursor = f"  s{cursor}: {figure(values[cursor], 4, 'none')}" if is_nonterminal[cursor] else ""
        policy = grid.policy.replace(":epsilon=", ", ε=")
        caption = fitting(area.width, f"true value, policy {policy}{at_cursor}", f"true value{at_cursor}")
        canvas.write(area.x, area.y, caption, s.DIM)

        tiles = heat_tiles(window, values, is_nonterminal, ColourScale.spanning(values), missing="none")
        is_wall = np.array(grid.map.split())[window.states] == "#"
        tiles.colours[is_wall] = s.DIM_WALL
        tiles.chosen = window.cell_of(cursor)
        draw_tiles(canvas, area.x, area.y + 1, window, tiles)

    def _draw_brushes(self, canvas: Canvas, area: Rect) -> Rect:
        """Draw each brush's key and name, where a click selects it, and return the area below them."""
        selected = self.draft.brush if self.draft.brush in _BRUSH_NAMES else REWARD_BRUSH
        items: list[list[Run]] = []
        for key, name in _BRUSH_NAMES.items():
            paper = s.CHOSEN if key == selected else s.BACK
            items.append([(key, s.KEY | s.on(paper)), (f" {name}".rstrip(), s.DIM)])
        items.append([("policy", s.DIM)])  # The arrows come last, and share this one name.
        gap = 2 if area.width >= sizes.MIN_COLUMNS_FOR_SPACED_BRUSHES else 1
        lines = flow(items, area.width, gap)
        for y, line in enumerate(lines, area.y):
            x = area.x
            for text, style in line:
                if style & s.KEY:
                    button = Rect(x, y, len(f"{text} {_BRUSH_NAMES[text]}"), 1)
                    canvas.click_targets.append(ClickTarget(button, action=partial(self._select_brush, text)))
                x = canvas.write(x, y, text, style, area.right)
        blank_rows = 1 if area.height >= sizes.MIN_ROWS_FOR_GAP_BELOW_BRUSHES else 0
        _, below = area.cut_top(len(lines) + blank_rows)
        return below

    def _select_brush(self, key: str) -> None:
        """Choose what the mouse paints. The reward brush first asks for its reward."""
        if key == REWARD_BRUSH:
            self.paint_reward()
        else:
            self.draft.brush = key


Editor.KEYS = [
    arrows(Editor.move_cursor, "Move the cursor"),
    Key(
        {key: partial(Editor.paint, brush=key) for key in BRUSHES}, "Paint", variants=tuple(BRUSHES.values())
    ),
    Key({REWARD_BRUSH: Editor.paint_reward}, "Paint a terminal state with any reward"),
    Key(
        {key: partial(Editor.paint, brush=key) for key in TYPED_ARROWS},
        "Add or remove the policy's arrow",
        variants=tuple(DIRECTIONS),
    ),
    Key({"space": Editor.paint}, "Paint with the last brush, as a click does"),
    Key(
        {
            "(": partial(Editor.resize, extra_columns=-1),
            ")": partial(Editor.resize, extra_columns=1),
            "{": partial(Editor.resize, extra_rows=-1),
            "}": partial(Editor.resize, extra_rows=1),
        },
        "Resize",
        "size",
        variants=("narrower", "wider", "shorter", "taller"),
    ),
    Key({"s": Editor.edit_settings}, "Settings: size, step reward, slip, γ", "settings"),
    Key({"o": Editor.pick_policy}, "Pick the policy", "policy"),
    Key({"ctrl+z": lambda page: page.draft.undo()}, "Undo an edit", "undo"),
    Key(
        {"ctrl+s": Editor.save}, "Save as a world file", "save", is_available=lambda session: session.trusted
    ),
    Key({"enter": Editor.start_learning}, "Start learning on this map", "use map"),
    Key({"E": lambda page: page.session.pages.close_top()}, "Close the editor"),
]


def _visible_window(rows: int, columns: int, cursor: int, width: int, height: int) -> Window:
    """Return the part of a map around the cursor that fits in `width` by `height`, with the largest tiles."""
    pitch_x = max(MIN_TILE_PITCH, min((width + 1) // columns, MAX_TILE_PITCH))
    square_pitch_y = (pitch_x + 1) // 2  # A terminal's cell is about twice as tall as it is wide.
    pitch_y = max(1, min(height // rows, square_pitch_y))
    return Window.around(_grid_layout(rows, columns), cursor, width, height, pitch_x, pitch_y)


@lru_cache(maxsize=2)
def _grid_layout(rows: int, columns: int) -> Layout:
    """Return the layout of a grid whose states are numbered row by row."""
    return Layout(np.arange(rows * columns).reshape(1, rows, columns))


def _is_large(grid: Grid) -> bool:
    """Return whether a map has so many cells that solving it would hold up the screen."""
    return len(grid.map.split()) > MAX_CELLS_SOLVED_AT_ONCE


def _solve(grid: Grid) -> Task | str:
    """Return the map's task with its true values, or a message that says what is wrong with the map."""
    try:
        return setup_of(grid).task().solved()
    except InputError as error:
        return str(error)


def _solve_as_job(grid: Grid) -> Iterator[Task | str | None]:
    """Yield None while a large map is being solved in a thread, and then the solution or an error message."""
    if _is_large(grid):
        solution = yield from run_in_thread(partial(_solve, grid), None)
    else:
        solution = _solve(grid)
    yield solution


def _map_tiles(grid: Grid, window: Window, cursor: int) -> Tiles:
    """Return tiles that show what is painted in each visible cell, with the cursor's tile highlighted."""
    symbols = grid.map.split()
    policy_arrows = grid.arrows.split()
    tiles = Tiles.plain(window)
    for index, state in enumerate(window.states.tolist()):
        symbol = symbols[state]
        if symbol == "#":
            tiles.colours[index] = s.WALL
            tiles.put(window, index, fitting(window.tile_width, "wall", "#"))
        elif symbol == "C" or end_reward(symbol) is not None:  # It is a cliff or a terminal state.
            place = place_marked(symbol, step_reward=grid.step)
            tiles.colours[index] = place.colour
            tiles.put(window, index, fitting(window.tile_width, *place.labels), s.BOLD)
        else:
            label = _floor_label(symbol, policy_arrows[state] if policy_arrows else "", window.tile_width)
            if label:
                tiles.put(window, index, label, s.BOLD)
        if state == cursor:
            tiles.colours[index] = s.CHOSEN
            tiles.inks[index] = s.BOLD
    return tiles


def _floor_label(symbol: str, typed_arrows: str, width: int) -> str:
    """Return the label of a cell that the agent can stand in: any letter it has, and the policy's arrows."""
    label = symbol.strip(".") + typed_arrows.strip(".#").translate(_TYPED_TO_DRAWN_ARROWS)
    if label == "S":
        return fitting(width, "start", "S")
    return fitting(width, label)
