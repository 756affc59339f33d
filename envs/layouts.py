"""Building the layout of a world whose states have names: from its picture, or as a plain list."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tdlab.envs.description import Picture
from tdlab.envs.grid import cells_of
from tdlab.envs.world import MAX_STATES, VOID, WALL, Layout
from tdlab.errors import InputError, quote, unknown

MAX_PICTURE_CELLS = 4 * MAX_STATES


def list_layout(states: Sequence[str]) -> Layout:
    """Return a layout with one state to a row, each labelled with its name, for a world with no map."""
    cells = np.arange(len(states)).reshape(1, -1, 1)
    return Layout(cells, marks=dict(enumerate(states)), is_list=True)


def picture_layout(picture: Picture, states: Mapping[str, int], required_states: Iterable[str]) -> Layout:
    """Check a picture, and convert its state names to the indices that `states` gives them.

    Raise InputError if the picture is malformed, or leaves out any of `required_states`.
    """
    pages = [cells_of(page.rows) for page in picture.pages]
    names = [name for page in pages for row in page for name in row]
    if not _are_rectangles_of_one_size(pages) or len(names) > MAX_PICTURE_CELLS:
        raise InputError("A picture needs pages of one size, each a rectangle of state names.")

    unspaced_states = {without_spaces(name): state for name, state in states.items()}
    indices = {**unspaced_states, "#": WALL, "-": VOID, **states}
    for name in (*names, *picture.marks):
        if name not in indices:
            raise unknown("state in the picture:", name, states)
    drawn_states = {indices[name] for name in names}
    missing = [name for name in required_states if states[name] not in drawn_states]
    if missing:
        raise InputError(f"The picture leaves out the state {quote(min(missing))}.")

    cells = np.array([indices[name] for name in names]).reshape(len(pages), len(pages[0]), -1)
    _, height, width = cells.shape
    _check_label_count(picture.column_labels, width)
    for page in picture.pages:
        _check_label_count(page.row_labels, height)
    row_labels: tuple[tuple[str, ...], ...] = ()
    if any(label for page in picture.pages for label in page.row_labels):
        row_labels = tuple(page.row_labels or ("",) * height for page in picture.pages)

    return Layout(
        cells,
        marks={indices[name]: mark for name, mark in picture.marks.items()},
        titles=tuple(page.title for page in picture.pages),
        fences=_find_fences(picture.fences),
        row_labels=row_labels,
        column_labels=picture.column_labels,
    )


def without_spaces(name: str) -> str:
    """Return a state's name as a picture spells it, since spaces separate a picture's cells."""
    return "".join(name.split())


def _are_rectangles_of_one_size(pages: list[list[list[str]]]) -> bool:
    """Return whether there are pages, all with the same number of rows, and all rows of the same length."""
    heights = {len(page) for page in pages}
    widths = {len(row) for page in pages for row in page}
    return len(heights) == 1 and len(widths) <= 1


def _check_label_count(labels: Sequence[str], expected: int) -> None:
    """Raise InputError if a picture labels its rows or its columns, but with the wrong number of labels."""
    if labels and len(labels) != expected:
        raise InputError(f"The picture has {len(labels)} labels for {expected} rows or columns.")


def _find_fences(text: str) -> frozenset[tuple[int, int]]:
    """Return the (row, column) of each `|` in a picture's fences, whose rows are separated by spaces."""
    return frozenset(
        (row, column)
        for row, symbols in enumerate(text.split())
        for column, symbol in enumerate(symbols)
        if symbol == "|"
    )
