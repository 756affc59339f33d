"""Building a world from named states and a list of transitions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec import structs

from tdlab.envs.description import Outcome, Picture, Table
from tdlab.envs.grid import cells_of
from tdlab.envs.world import MAX_STATES, VOID, WALL, Layout, Row, World, check_size
from tdlab.errors import InputError, quote, unknown
from tdlab.options import LARGEST_NUMBER

SUM_TOLERANCE = 1.5e-3  # so that thirds may be typed as .333
FLOAT_ERROR = 1e-12  # 1 - 0.9 - 0.1 is just below 0


class TransitionError(InputError):
    """A fault in the transition at `index`, which a file's reader can turn into a line."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def build_table(table: Table) -> World:
    outcomes = table.transitions
    origins = dict.fromkeys(outcome.origin for outcome in outcomes)
    states = _numbered([*table.states, *origins, *(outcome.to for outcome in outcomes)])
    actions = _numbered([outcome.action for outcome in outcomes])
    check_size(len(states), len(outcomes), len(actions))

    totals = check_transitions(outcomes)
    rows = [
        Row(
            states[o.origin],
            actions[o.action],
            o.p / totals[o.origin, o.action],
            states[o.to],
            o.reward,
            o.ends or o.to not in origins,
            o.noise,
        )
        for o in outcomes
        if o.p > 0
    ]
    start = _chances("start", "state to start in", table.start or list(origins), origins)
    open_in: dict[str, list[str]] = defaultdict(list)
    for origin, action in totals:
        open_in[origin].append(action)
    policies = policies_of(table.policies, open_in, states, actions)
    layout = (
        layout_of(table.picture, states, [s for s in states if s in origins or s[:1] != "("])
        if table.picture
        else list_layout(list(states))
    )
    return World(
        table, list(states), list(actions), rows, {states[s]: p for s, p in start.items()}, layout, policies
    )


def check_transitions(outcomes: Sequence[Outcome]) -> dict[tuple[str, str], float]:
    """Returns the sum of the probabilities, by state and action."""
    if not outcomes:
        raise InputError("It has no transitions.")
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for index, o in enumerate(outcomes):
        if not -FLOAT_ERROR <= o.p <= 1 + SUM_TOLERANCE:
            raise TransitionError(index, f"A probability must be from 0 to 1, not {o.p:g}.")
        if not (abs(o.reward) <= LARGEST_NUMBER and 0 <= o.noise <= LARGEST_NUMBER):
            raise TransitionError(
                index, "A reward must be a finite number within ±1e9, and noise not negative."
            )
        totals[o.origin, o.action] += o.p
    for (origin, action), total in totals.items():
        if abs(total - 1) > SUM_TOLERANCE:
            index = next(at for at, o in enumerate(outcomes) if (o.origin, o.action) == (origin, action))
            by = f" by {quote(action)}" if len({o.action for o in outcomes}) > 1 else ""
            raise TransitionError(
                index, f"The probabilities from {quote(origin)}{by} sum to {total:g}, not 1."
            )
    return totals


def with_ends(table: Table) -> Table:
    """A state that only returns to itself, for nothing, becomes an end. One that is a start ends at once."""
    outcomes = table.transitions
    check_transitions(outcomes)
    going = {o.origin for o in outcomes if o.p > 0 and (o.to != o.origin or o.reward or o.noise)}
    starts = {table.start} if isinstance(table.start, str) else set(table.start)
    ends = {o.origin for o in outcomes} - going
    if not (ends and going):
        return table
    kept = (o for o in outcomes if o.origin in going or o.origin in starts)
    return structs.replace(
        table,
        transitions=tuple(structs.replace(o, ends=True) if o.origin in ends else o for o in kept),
        states=tuple(dict.fromkeys([*table.states, *(o.origin for o in outcomes)])),
        policies={
            name: {state: choice for state, choice in choices.items() if state not in ends}
            for name, choices in table.policies.items()
        },
    )


def policies_of(
    given: Mapping[str, Mapping[str, str | Mapping[str, float]]],
    open_in: Mapping[str, Sequence[str]],
    states: Mapping[str, int],
    actions: Mapping[str, int],
) -> dict[str, dict[tuple[int, int], float]]:
    """A state that a policy does not name picks at random."""
    policies: dict[str, dict[tuple[int, int], float]] = {}
    for name, choices in given.items():
        if stranger := next((state for state in choices if state not in open_in), None):
            raise unknown("state in the policy:", stranger, open_in)
        policies[name] = {}
        for state, here in open_in.items():
            kind = f"action in the policy for {quote(state)}:"
            chances = _chances(f"the policy in {quote(state)}", kind, choices.get(state, here), here)
            policies[name] |= {(states[state], actions[action]): p for action, p in chances.items()}
    return policies


def list_layout(states: Sequence[str]) -> Layout:
    """One state a row, for a world with no map."""
    return Layout(np.arange(len(states)).reshape(1, -1, 1), dict(enumerate(states)), is_list=True)


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def _chances(
    what: str,
    kind: str,
    given: str | Sequence[str] | Mapping[str, float],
    known: Sequence[str] | Mapping[str, None],
) -> dict[str, float]:
    """One name, several equally likely, or a table of probabilities."""
    if not isinstance(given, Mapping):
        names = {given} if isinstance(given, str) else dict.fromkeys(given)
        given = {name: 1 / len(names) for name in names}
    for name in given:
        if name not in known:
            raise unknown(kind, name, known)
    total = sum(given.values())
    if not (abs(total - 1) <= SUM_TOLERANCE and min(given.values()) >= 0):
        raise InputError(f"The probabilities of {what} must be positive and sum to 1; they sum to {total:g}.")
    return {name: p / total for name, p in given.items()}


def layout_of(picture: Picture, states: Mapping[str, int], needed: Iterable[str]) -> Layout:
    codes = {"#": WALL, "-": VOID, **states}
    pages = [cells_of(page.rows) for page in picture.pages]
    names = [name for page in pages for row in page for name in row]
    if (
        len({(len(page), len(row)) for page in pages for row in page or [[]]}) != 1
        or len(names) > 4 * MAX_STATES
    ):
        raise InputError("A picture needs pages of one size, each a rectangle of state names.")
    for name in (*names, *picture.marks):
        if name not in codes:
            raise unknown("state in the picture:", name, states)
    if missing := set(needed) - set(names):
        raise InputError(f"The picture leaves out the state {quote(min(missing))}.")
    cells = np.array([codes[name] for name in names]).reshape(len(pages), len(pages[0]), -1)
    row_labels = tuple(page.row_labels or ("",) * cells.shape[1] for page in picture.pages)
    for labels, count in (
        (picture.column_labels, cells.shape[2]),
        *((each, cells.shape[1]) for each in row_labels),
    ):
        if labels and len(labels) != count:
            raise InputError(f"The picture has {len(labels)} labels for {count} rows or columns.")
    fences = [
        (y, x) for y, row in enumerate(picture.fences.split()) for x, mark in enumerate(row) if mark == "|"
    ]
    return Layout(
        cells,
        {codes[name]: mark for name, mark in picture.marks.items()},
        tuple(page.title for page in picture.pages),
        frozenset(fences),
        row_labels if any(map(any, row_labels)) else (),
        picture.column_labels,
    )
