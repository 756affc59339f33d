"""Where the boxes and arrows of a state diagram go.

The boxes stand in one row. An arrow between neighbours runs straight across the gap. Any other arrow is an
arc in a lane above the boxes, and arcs share a lane where they do not overlap.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import count, pairwise
from typing import NamedTuple

from tdlab.envs.world import World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run, length_of
from tdlab.tui.drawing.glyphs import width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.pages.simulator.arrows import Arrow, arrows_of
from tdlab.tui.pages.simulator.columns import Column

NARROWEST_BOX = 7
NARROWEST_END = 5
WIDEST_BOX = 16
NARROWEST_GAP = 3  # This holds the shortest arrow.
OVERHANG = 2  # The columns of a box that a label above it may cover.
HEADING_OF_ACTION = {"left": -1, "right": 1}
MOST_TERMS = 3  # An estimate with more terms than this is written as x·w.


class Spacing(NamedTuple):
    """How generously a diagram is spread out."""

    padding: int  # Spare columns in each gap that has an arrow.
    is_brief: bool  # Labels are shortened, and so are the formulas in the boxes.


class Straight(NamedTuple):
    """An arrow across the gap between two neighbouring boxes."""

    arrow: Arrow
    x: int
    width: int
    points_right: bool
    has_details_above: bool  # Its chance and reward stand clear of the boxes, where an action would.


class Arc(NamedTuple):
    """An arrow that rises from one box, runs along a lane, and comes down on its targets."""

    arrow: Arrow
    lane: int  # Lane 0 is nearest to the boxes.
    tail: int | None  # The column where it rises. An arrow from every state has none.
    heads: tuple[int, ...]
    label: list[Run]
    label_x: int


class Diagram(NamedTuple):
    boxes: dict[int, Column]  # By state, from left to right.
    columns: tuple[Column, ...]  # Where the numbers of each nonterminal state go.
    straights: tuple[Straight, ...]
    arcs: tuple[Arc, ...]
    arcs_by_state: dict[int, tuple[Arc, ...]]  # A state's own arcs, packed as if there were no others.
    is_brief: bool

    def lanes(self, every_arrow: bool) -> int:
        """Return the lanes that all the arcs need, or else the most that any one state's arcs need."""
        arcs = self.arcs if every_arrow else [arc for arcs in self.arcs_by_state.values() for arc in arcs]
        return max((arc.lane + 1 for arc in arcs), default=0)


def states_in_order(world: World) -> list[int]:
    """Return the states from left to right.

    A list is drawn backward if more of its actions named left and right then point the way that they say.
    """
    states = [state for state in world.layout.cells[0].ravel().tolist() if state >= 0]
    if not world.layout.is_list:
        return states
    compact = _with_an_end_first(world, states)
    return min(compact, compact[::-1], states, key=lambda order: _count_wrong_way(world, order))


def _with_an_end_first(world: World, states: list[int]) -> list[int]:
    """Move to the front an end that only the first state leads to, which saves an arc."""
    for end in states[2:]:
        origins = {arrow.origin for arrow in arrows_of(world) if end in arrow.targets}
        if not world.nonterminal[end] and origins == {states[0]}:
            return [end, *(state for state in states if state != end)]
    return states


def _count_wrong_way(world: World, order: list[int]) -> int:
    """Count the arrows named left that would point right in this order, and the reverse."""
    return sum(
        HEADING_OF_ACTION.get(arrow.action.lower(), 0) * (order.index(target) - order.index(arrow.origin)) < 0
        for arrow in arrows_of(world)
        if arrow.origin is not None
        for target in arrow.targets
    )


def box_name(world: World, state: int) -> str:
    """Return the name in a state's box. An end that only has a side, such as `(left)`, is called `end`."""
    name = world.label(state)
    if world.nonterminal[state] or not name.startswith("("):
        return name
    name = name.strip("()")
    return "end" if name in world.actions else name


def formula(world: World, state: int, is_brief: bool) -> str:
    """Return a state's estimate in terms of the weights, such as `V = 2w1+w8`, which shows its features."""
    if world.features is None or not world.nonterminal[state]:
        return ""
    features = world.features[state]
    text = ""
    for index in features.nonzero()[0].tolist():
        amount = float(features[index])
        factor = "" if abs(amount) == 1 else brief(abs(amount))
        weight = "w" if len(features) == 1 else f"w{index + 1}"
        text += f"{'-' if amount < 0 else '+'}{factor}{weight}"
    text = text.removeprefix("+") or "0"
    if len(features.nonzero()[0]) > MOST_TERMS or len(text) > WIDEST_BOX - len("V = "):
        text = "x·w"
    return text if is_brief else f"V = {text}"


@lru_cache(maxsize=32)
def place_diagram(
    world: World, width: int, margin: int, column_width: int, spacing: Spacing
) -> Diagram | None:
    """Place a world's boxes and arrows, or return None if they do not fit in `width`.

    The numbers under the boxes are `column_width` wide, and leave `margin` columns at the left for labels.
    """
    states = states_in_order(world)
    arrows = list(arrows_of(world))
    straight_arrows = _take_straight_arrows(arrows, states)
    has_choices = bool(world.action_counts.max() > 1)
    is_chain = not arrows and not has_choices and world.features is None
    boxes = _place_boxes(world, straight_arrows, margin, column_width, spacing, is_chain)
    columns = tuple(
        Column(state, box.x + (box.width - column_width) // 2, column_width)
        for state, box in boxes.items()
        if world.nonterminal[state]
    )
    if any(column.x + column.width > width for column in (*columns, *boxes.values())):
        return None

    straights = []
    for (left, right), arrow in straight_arrows.items():
        start = boxes[left].x + boxes[left].width
        straights.append(Straight(arrow, start, boxes[right].x - start, arrow.origin == left, is_chain))
    arcs_by_state = {}
    for column in columns:
        outgoing = [arrow for arrow in arrows if arrow.origin in (column.state, None)]
        arcs_by_state[column.state] = _place_arcs(outgoing, boxes, width, spacing.is_brief)
    arcs = _place_arcs(arrows, boxes, width, spacing.is_brief)
    return Diagram(boxes, columns, tuple(straights), arcs, arcs_by_state, spacing.is_brief)


def _take_straight_arrows(arrows: list[Arrow], states: list[int]) -> dict[tuple[int, int], Arrow]:
    """Remove from `arrows` one that joins each two neighbours, if any does, and return them by neighbours."""
    straight_arrows = {}
    for left, right in pairwise(states):
        forward = [arrow for arrow in arrows if (arrow.origin, arrow.targets) == (left, (right,))]
        backward = [arrow for arrow in arrows if (arrow.origin, arrow.targets) == (right, (left,))]
        if joining := forward + backward:
            straight_arrows[left, right] = joining[0]
            arrows.remove(joining[0])
    return straight_arrows


def _place_boxes(
    world: World,
    straight_arrows: dict[tuple[int, int], Arrow],
    margin: int,
    column_width: int,
    spacing: Spacing,
    is_chain: bool,
) -> dict[int, Column]:
    """Place the boxes from left to right, with gaps that hold their arrows' labels.

    In a chain nothing else stands above the boxes, so the labels go there and may be wider than the gaps.
    """
    boxes: dict[int, Column] = {}
    x = 1
    first_free_column = margin
    previous = -1
    for state in states_in_order(world):
        width = _box_width(world, state, spacing.is_brief)
        if arrow := straight_arrows.get((previous, state)):
            label_width = max(width_of(arrow.action), length_of(arrow.details(spacing.is_brief)))
            if is_chain:
                label_width -= 2 * OVERHANG
            x += max(label_width + spacing.padding, NARROWEST_GAP)
        elif boxes:
            x += max(1, spacing.padding // 2)
        if world.nonterminal[state]:
            indent = (width - column_width) // 2
            x = max(x, first_free_column - indent)
            first_free_column = x + indent + column_width + 1
        boxes[state] = Column(state, x, width)
        x += width
        previous = state
    return boxes


def _box_width(world: World, state: int, is_brief: bool) -> int:
    name_width = width_of(box_name(world, state)) + 2
    formula_width = width_of(formula(world, state, is_brief)) + (0 if is_brief else 2)
    narrowest = NARROWEST_BOX if world.nonterminal[state] else NARROWEST_END
    return min(max(name_width, formula_width, narrowest), WIDEST_BOX)


def _place_arcs(
    arrows: Sequence[Arrow], boxes: dict[int, Column], width: int, is_brief: bool
) -> tuple[Arc, ...]:
    """Put each arc in the lowest lane with room for it and its label, taking the shortest arcs first."""

    def length(arrow: Arrow) -> int:
        start = 0 if arrow.origin is None else boxes[arrow.origin].x
        return max(abs(boxes[target].x - start) for target in arrow.targets)

    ports = _Ports(boxes)
    occupied = defaultdict[int, set[int]](set)  # The columns that are taken in each lane.
    arcs = []
    for arrow in sorted(arrows, key=length):
        tail, heads = ports.connect(arrow)
        ends: tuple[int, ...]
        if tail is None:  # Its action stands at the left edge, and its details follow its last head.
            ends = (0, *heads)
            label = [(" ", s.TEXT), *arrow.details(is_brief=True)]
            label_x = max(heads) + 1
        else:
            ends = (tail, *heads)
            label = _arc_label(arrow, is_brief)
            label_x = _label_column(min(ends), max(ends), length_of(label), width)
        extent = range(min(*ends, label_x), max(max(ends) + 1, label_x + length_of(label)))
        lane = next(lane for lane in count() if occupied[lane].isdisjoint(extent))
        occupied[lane].update(extent)
        arcs.append(Arc(arrow, lane, tail, heads, label, label_x))
    return tuple(arcs)


def _arc_label(arrow: Arrow, is_brief: bool) -> list[Run]:
    """Return an arc's action and details on one line, with a space at each side."""
    details = arrow.details(is_brief)
    if not arrow.action:
        return [(" ", s.TEXT), *details, (" ", s.TEXT)] if details else []
    if not details:
        return [(f" {arrow.action} ", s.TEXT)]
    return [(f" {arrow.action}, ", s.TEXT), *details, (" ", s.TEXT)]


def _label_column(left: int, right: int, label_width: int, width: int) -> int:
    """Return where an arc's label starts: between its ends if it fits there, and otherwise beside it."""
    if label_width < right - left:
        return (left + right + 1 - label_width) // 2
    if right + label_width < width:
        return right + 1
    return max(0, left - label_width)


class _Ports:
    """Hands out the columns on top of each box at which arcs may start and end."""

    def __init__(self, boxes: dict[int, Column]) -> None:
        self.boxes = boxes
        self.free = {state: list(range(box.x, box.x + box.width)) for state, box in boxes.items()}

    def connect(self, arrow: Arrow) -> tuple[int | None, tuple[int, ...]]:
        """Return the columns of an arc's tail and of its heads."""
        if len(arrow.targets) > 1:  # Heads in the middle leave room for the label after the last.
            return None, tuple(self._take_middle(target) for target in arrow.targets)
        (target,) = arrow.targets
        if arrow.origin is None:
            return None, (self._take(target, at_right=True),)
        goes_right = self.boxes[target].x >= self.boxes[arrow.origin].x
        return self._take(arrow.origin, goes_right), (self._take(target, not goes_right),)

    def _take_middle(self, state: int) -> int:
        free = self.free[state]
        return free[0] if len(free) == 1 else free.pop(len(free) // 2)

    def _take(self, state: int, at_right: bool) -> int:
        """Return the outermost free column on one side. The last one is shared by all further arcs."""
        free = self.free[state]
        if len(free) == 1:
            return free[0]
        return free.pop() if at_right else free.pop(0)
