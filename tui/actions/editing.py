"""The map editor's keys. A draft is kept until it is saved or given up, even after leaving the editor."""

import shlex
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from tdlab.envs.description import Grid
from tdlab.envs.loading import MAP_OPTIONS
from tdlab.envs.world import DIRECTIONS
from tdlab.files import write_text
from tdlab.lab.lab import Lab
from tdlab.lab.setup import GAMMA
from tdlab.options import LARGEST_NUMBER, Option, spell
from tdlab.tui.actions.asking import ask_for_file, stem
from tdlab.tui.desk import Choice, Desk, Field
from tdlab.tui.draft import BLANK, LARGEST_SIDE, Draft, grid_of, setup_of

REWARD = Option("reward", 1.0, "paid here, as the episode ends", -LARGEST_NUMBER)
SIDES = tuple(Option(name, 1, "of the map", 1, LARGEST_SIDE, whole=True) for name in ("rows", "columns"))


def _draft(desk: Desk) -> Draft:
    assert desk.draft
    return desk.draft


def open_editor(desk: Desk) -> None:
    def start(what: str) -> None:
        if what == "new":
            now, grid = desk.lab.now, grid_of(desk.lab.world)
            if grid is None:
                desk.tell(f"{now.world.name} is not a plain map, so this is a blank one.")
            policy = str(now.policy) if grid and not now.policy.choices else "optimal"
            gamma, name = (now.gamma, f"my-{stem(desk).removeprefix('my-')}") if grid else (0.9, "my-world")
            desk.draft = Draft(
                structs.replace(grid or Grid(map=BLANK), name=name, gamma=gamma, policy=policy)
            )
        desk.view.page, desk.view.motion = "editor", "paused"

    if desk.view.page == "editor":
        desk.view.page = "simulator"
    elif desk.draft and desk.draft.grid == desk.lab.world.description:
        start("resume")
    elif desk.draft and desk.draft.unsaved:
        choices = [
            Choice("resume", "resume", "go on editing it"),
            Choice("new", "this world", "edit this one; K brings the other back"),
        ]
        desk.dialogs.pick("You have a map that is not saved", choices, start)
    else:
        start("new")


def move(desk: Desk, direction: str) -> None:
    _draft(desk).move(*DIRECTIONS[direction])


def paint(desk: Desk, brush: str = "") -> None:
    _draft(desk).paint(brush or _draft(desk).brush)


def paint_at(desk: Desk, cell: int) -> None:
    draft = _draft(desk)
    draft.row, draft.column = divmod(cell, len(draft.cells[0]))
    draft.paint(draft.brush, toggle=False)


def choose_brush(desk: Desk, brush: str) -> None:
    _draft(desk).brush = brush


def paint_reward(desk: Desk) -> None:
    def apply(typed: dict[str, str]) -> None:
        value = float(REWARD.read(typed["reward"]))
        paint(desk, "+" * (value > 0) + spell(value))

    desk.dialogs.form("An end with a reward", [Field("reward", "reward", "1", REWARD.meaning)], apply)


def resize(desk: Desk, rows: int = 0, columns: int = 0) -> None:
    draft = _draft(desk)
    draft.change(**draft.resized(len(draft.cells) + rows, len(draft.cells[0]) + columns))
    draft.move(0, 0)


def undo(desk: Desk) -> None:
    _draft(desk).undo()


def settings_form(desk: Desk) -> None:
    draft, options = _draft(desk), (*SIDES, *MAP_OPTIONS, GAMMA)
    now = structs.asdict(draft.grid) | {"rows": len(draft.cells), "columns": len(draft.cells[0])}

    def apply(typed: dict[str, str]) -> None:
        values = {option.name: option.read(typed[option.name]) for option in options}
        size = draft.resized(int(values.pop("rows")), int(values.pop("columns")))
        draft.change(**values, **size)
        draft.move(0, 0)

    fields = [Field(o.name, o.name, spell(now[o.name]), f"{o.meaning}: {o.allowed}") for o in options]
    desk.dialogs.form("This map", fields, apply)


def pick_policy(desk: Desk) -> None:
    draft = _draft(desk)
    names = [
        *(["arrows"] if draft.grid.arrows else []),
        "uniform",
        "optimal",
        "optimal:epsilon=0.2",
        *DIRECTIONS,
    ]
    desk.dialogs.pick(
        "Policy",
        [Choice(name, name) for name in names],
        lambda name: draft.change(policy=name),
        draft.grid.policy,
    )


def use(desk: Desk) -> None:
    """Learn in the map as it stands."""
    desk.put(Lab(replace(setup_of(_draft(desk).grid), specs=desk.lab.now.specs, seed=desk.lab.setup.seed)))
    desk.view.page = "simulator"
    desk.tell("This is your map. E goes back to editing it.")


def save(desk: Desk) -> None:
    draft = _draft(desk)

    def write(path: Path) -> None:
        write_text(path, draft.text)
        draft.saved = draft.grid
        desk.keeper.on_file(draft.grid)
        desk.tell(f"Saved. To open it: tdlab open {shlex.quote(str(path))}")

    setup_of(draft.grid)  # never write a world that would not open
    ask_for_file(desk, "Save this world", f"{draft.grid.name}.toml", write)
