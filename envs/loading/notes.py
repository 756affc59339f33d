"""The note that tells users how their file or object was interpreted, so that they notice a misreading."""

import numpy as np

from tdlab.envs.description import Grid, Table
from tdlab.envs.world import World
from tdlab.words import plural


def grid_note(world: World, grid: Grid) -> str:
    """Return a note that gives a map's size, slip, rewards and discount."""
    _, rows, columns = world.layout.cells.shape
    start_count = np.count_nonzero(world.start)
    starts = f" with {start_count:,} starts" if start_count > 1 else ""
    goal = f"G pays {grid.goal:g}, " if "G" in grid.map else ""
    when_ends_pay = "on entry" if grid.pay == "entry" else "on an exit move"
    return (
        f"Read a {rows}×{columns} map{starts}: slip {grid.slip:.3g}, "
        f"each step pays {grid.step:g}, {goal}ends pay {when_ends_pay}. {_discount_sentence(world)}"
    )


def table_note(world: World, table: Table, input_format: str) -> str:
    """Return a note that gives a table's size and discount.

    `input_format` is a phrase for what the table was read from, such as "a world file".
    """
    nonterminal_count = int(world.nonterminal.sum())
    states = plural(nonterminal_count, "state")
    ends = plural(len(world.states) - nonterminal_count, "end")
    actions = plural(len(world.actions), "action")
    sentences = [f"Read {input_format}: {states}, {ends}, {actions}."]
    if not table.start:
        sentences.append("Any state may start.")
    sentences.append(_discount_sentence(world))
    return " ".join(sentences)


def _discount_sentence(world: World) -> str:
    """Return a sentence that states γ, so that users notice if the one in their file was not found."""
    return f"γ is {world.description.gamma:g} unless --gamma sets it."
